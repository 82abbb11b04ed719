# The three things a test folder declares: unit tests, programs to launch, and scenarios that launch them.

find_package(GTest REQUIRED)
find_program(BATS bats REQUIRED)

set(CMAKE_BUILD_WITH_INSTALL_RPATH OFF) # none of these is installed

# yasmin_add_unit_test(NAME SOURCES file... [USES target...])
function(yasmin_add_unit_test name)
    cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
    add_executable(${name}_test ${ARG_SOURCES})
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
    target_compile_options(${name}_test PRIVATE -O0) # test bodies take longer to optimise than to run
    target_compile_definitions(${name}_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name}_test PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
    add_test(NAME unit/${name} COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(unit/${name} PROPERTIES TIMEOUT 300)
endfunction()

# yasmin_add_program(NAME SOURCES file... [USES target...])
# An example, a benchmark or a scenario's subject, built as programs/NAME.
function(yasmin_add_program name)
    cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
    add_executable(${name} ${ARG_SOURCES})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
    target_link_libraries(${name} PRIVATE ${ARG_USES})
endfunction()

# yasmin_add_scenarios(file.bats... [AS suffix] [WITH VARIABLE=value...])
# Each file is one test, named after its path under tests/. AS and WITH run files again under other settings.
function(yasmin_add_scenarios)
    cmake_parse_arguments(ARG "" "AS" "WITH" ${ARGN})
    set(environment BUILD_DIR=${PROJECT_BINARY_DIR} ${ARG_WITH})
    foreach(file ${ARG_UNPARSED_ARGUMENTS})
        file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/${file})
        cmake_path(REMOVE_EXTENSION name)
        string(JOIN / name ${name} ${ARG_AS})
        add_test(NAME ${name} COMMAND ${BATS} --timing --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/${file})
        set_tests_properties(${name} PROPERTIES
            ENVIRONMENT "${environment}"
            SKIP_REGULAR_EXPRESSION "# skip test hosts need root;# skip conda-forge.s programs need micromamba;# skip no memory cgroup can be made"
            TIMEOUT 600)
    endforeach()
endfunction()
