yasmin_add_part(yasmin_server SOURCES
    condition_service.cpp
    fault_service.cpp
    hosted_segment.cpp
    lock_service.cpp
    memory_service.cpp
    rank_requests.cpp
    release_service.cpp
    server.cpp
    thread_watch.cpp
    transfer_service.cpp
    USES yasmin_runtime)
add_executable(yasmin-server main.cpp)
target_link_libraries(yasmin-server PRIVATE yasmin_server)
set_target_properties(yasmin-server PROPERTIES
    INSTALL_RPATH $ORIGIN/.. RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/yasmin)
install(TARGETS yasmin-server DESTINATION lib/yasmin)
