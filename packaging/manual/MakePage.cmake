# cmake -DPAGE=docs/TOPIC.md -DOUTPUT=NAME.SECTION.gz -DLOWDOWN=program -DVERSION=number -P MakePage.cmake
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/PageName.cmake)

file(READ ${PAGE} text)

# A link to another page names that page. Links to anything else keep only their text.
string(REGEX MATCHALL "\\([a-z-]+\\.md" links "${text}")
foreach(link ${links})
    string(REGEX REPLACE "^\\(|\\.md$" "" topic ${link})
    name_page(${topic})
    string(REPLACE "[${name}](${topic}.md)" "**${name}**(${section})" text "${text}")
    string(REGEX REPLACE "\\[([^][]*)\\]\\(${topic}\\.md[^)]*\\)" "\\1 (see **${name}**(${section}))" text "${text}")
endforeach()
string(REGEX REPLACE "!\\[[^][]*\\]\\([^)]*\\)" "" text "${text}")
string(REGEX REPLACE "\\[([^][]*)\\]\\((\\.\\./|#)[^)]*\\)" "\\1" text "${text}")

# The title, which for a command is "NAME: what it does", becomes the line that `apropos` shows.
cmake_path(GET PAGE STEM topic)
name_page(${topic})
string(REGEX MATCH "^# (${topic}: )?([^\n]*)\n(.*)" found "${text}")
set(summary "${CMAKE_MATCH_2}")
set(text "${CMAKE_MATCH_3}")
while(text MATCHES "\n## ([^\n]*)\n")
    string(TOUPPER "${CMAKE_MATCH_1}" heading)
    string(REPLACE "${CMAKE_MATCH_0}" "\n# ${heading}\n" text "${text}")
endwhile()
string(REPLACE "\n### " "\n## " text "${text}")

set(plain ${CMAKE_CURRENT_BINARY_DIR}/${name}.${section})
file(WRITE ${plain} "# NAME\n\n${name} - ${summary}\n\n# DESCRIPTION\n${text}\n\n# SEE ALSO\n\n"
    "**yrun**(1), **yasmin**(1), **ycc**(1); `apropos yasmin` lists every page.\n")
execute_process(
    COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-super --parse-no-autolink --parse-no-metadata
        -M title=${name} -M section=${section} -M "source=Yasmin ${VERSION}" -M "volume=Yasmin Manual" ${plain}
    OUTPUT_VARIABLE roff COMMAND_ERROR_IS_FATAL ANY)

# Options and names must not be hyphenated, and narrow cells read badly when they are justified.
string(REGEX REPLACE "(\n\\.TH [^\n]*\n)" "\\1.nr HY 0\n.nh\n.ad l\n" roff "${roff}")
string(REPLACE "\n.TE\n" "\n.TE\n.sp\n" roff "${roff}")
file(WRITE ${plain} "'\\\" t\n${roff}")
cmake_path(GET OUTPUT PARENT_PATH folder)
file(MAKE_DIRECTORY ${folder})
execute_process(COMMAND gzip -9nc ${plain} OUTPUT_FILE ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
