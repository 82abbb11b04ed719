yasmin_add_part(fuzz_targets
    SOURCES launcher_targets.cpp server_target.cpp text_targets.cpp wire_targets.cpp
    USES yasmin_connect yasmin_debug yasmin_launcher_mpi yasmin_plan yasmin_server yasmin_tree)

add_executable(fuzz_replay replay.cpp)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
set_target_properties(fuzz_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
add_test(NAME unit/fuzz_replay COMMAND fuzz_replay ${CMAKE_CURRENT_SOURCE_DIR}/corpus)

if(YASMIN_SANITIZE STREQUAL address)
    add_executable(fuzzer fuzzer.cpp)
    target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
    set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
else()
    yasmin_add_part(fuzzer_entry SOURCES fuzzer.cpp USES fuzz_targets) # so that every build compiles and lints it
    foreach(target fuzz_targets fuzz_replay)
        target_compile_options(${target} PRIVATE -O0) # they take longer to optimise than to run
    endforeach()
endif()
