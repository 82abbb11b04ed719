# Builds with sanitizers, which scripts/sanitize and scripts/fuzz configure.

set(YASMIN_SANITIZE "" CACHE STRING "Sanitizers: address (with undefined behaviour and libFuzzer), or thread")

if(YASMIN_SANITIZE STREQUAL address)
    set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
elseif(YASMIN_SANITIZE STREQUAL thread)
    set(sanitizers -fsanitize=thread)
elseif(YASMIN_SANITIZE)
    message(FATAL_ERROR "YASMIN_SANITIZE is \"${YASMIN_SANITIZE}\"; it can be address or thread")
else()
    return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "YASMIN_SANITIZE needs clang and clang++")
endif()

foreach(language C CXX)
    set(CMAKE_${language}_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
endforeach()
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# A module is loaded into other people's programs, which have no sanitizer's runtime.
set(sanitizers "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:${sanitizers}>")
add_compile_options("${sanitizers}")
add_link_options("${sanitizers}")
if(YASMIN_SANITIZE STREQUAL address) # the checks in libyasmin need these from a C program too
    add_link_options("$<$<AND:$<LINK_LANGUAGE:C>,$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>:-fsanitize-link-c++-runtime;-lstdc++>")
endif()
