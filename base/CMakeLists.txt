yasmin_add_part(yasmin_base
    SOURCES
        error.cpp
        fd.cpp
        log.cpp
        mapping.cpp
        process.cpp
        text.cpp
        thread.cpp
        unix_socket.cpp
    USES fmt::fmt Threads::Threads)
target_compile_definitions(yasmin_base PUBLIC YASMIN_VERSION="${PROJECT_VERSION}")

# Apart, so that only the programs that use them load libuv and spdlog.
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
yasmin_add_part(yasmin_event_loop SOURCES event_loop.cpp framing.cpp USES yasmin_base PkgConfig::uv)

find_package(spdlog REQUIRED)
yasmin_add_part(yasmin_console_log SOURCES log_console.cpp USES yasmin_base)
target_link_libraries(yasmin_console_log PRIVATE spdlog::spdlog)
