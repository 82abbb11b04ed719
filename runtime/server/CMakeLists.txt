yasmin_add_part(yasmin_server
    SOURCES
        cache_governor.cpp
        deadlock_monitor.cpp
        file_memory.cpp
        job_monitor.cpp
        memory_service.cpp
        memory_warnings.cpp
        preemption_helper.cpp
        rank_requests.cpp
        server.cpp
        thread_watch.cpp
    USES yasmin_engine)
add_executable(yasmin-server main.cpp)
target_link_libraries(yasmin-server PRIVATE yasmin_server)
set_target_properties(yasmin-server PROPERTIES
    INSTALL_RPATH $ORIGIN/.. RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/yasmin)
install(TARGETS yasmin-server DESTINATION lib/yasmin)
