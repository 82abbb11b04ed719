yasmin_add_part(yasmin_debug
    SOURCES
        bad_address.cpp
        crash_analysis.cpp
        gdb_session.cpp
        host_service.cpp
        inspector.cpp
        job_service.cpp
        job_socket.cpp
        messages.cpp
        owner_search.cpp
        process_view.cpp
        report.cpp
        gdb_terminal.cpp
        gdb_terminals.cpp
        stacks_command.cpp
        stopped_process.cpp
    USES yasmin_batch yasmin_event_loop yasmin_launcher_profile yasmin_output yasmin_programs yasmin_symbolizer
        yasmin_status)

# Every rank loads it, so it has as few mappings, relocations and symbols as can be.
add_library(crash-hook MODULE
    crash_hook.c crash_hook_exec.c ../mpi/container_variables.c ../mpi/wrapper_hook.c)
target_compile_definitions(crash-hook PRIVATE CRASH_HOOK_PATH="libexec/yasmin/$<TARGET_FILE_NAME:crash-hook>")
target_link_options(crash-hook PRIVATE -nostartfiles LINKER:-z,noseparate-code LINKER:-z,norelro)
set_target_properties(crash-hook PROPERTIES
    PREFIX "" INSTALL_RPATH "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/yasmin)
add_dependencies(yasmin_debug crash-hook)
install(TARGETS crash-hook DESTINATION libexec/yasmin)
