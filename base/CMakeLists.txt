yasmin_add_part(yasmin_base
    SOURCES
        cgroup.cpp
        duration.cpp
        embedded_fmt.cpp
        error.cpp
        fd.cpp
        futex_wait.cpp
        log.cpp
        mapping.cpp
        memory_limits.cpp
        oom_watch.cpp
        process.cpp
        profile_report.cpp
        shared_library.cpp
        sockets.cpp
        standard_streams.cpp
        tcp_listener.cpp
        text.cpp
        thread.cpp
        unix_socket.cpp
        userfault.cpp
    USES Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(yasmin_base PUBLIC YASMIN_VERSION="${PROJECT_VERSION}")

# Nothing links fmt's library. Only these two files include more of it than <fmt/core.h>.
target_include_directories(yasmin_base SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(embedded_fmt.cpp text.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)

# Its users link libsodium after it: the launcher statically, and the runtime as a shared library.
find_path(SODIUM_HEADERS sodium.h REQUIRED)
yasmin_add_part(yasmin_handshake SOURCES handshake.cpp USES yasmin_base)
target_include_directories(yasmin_handshake SYSTEM PRIVATE ${SODIUM_HEADERS})

# Apart, so that only the programs that use them load libuv and spdlog.
find_library(UV_LIBRARY NAMES libuv_a.a libuv.a uv REQUIRED) # static for preference: yrun loads faster
yasmin_add_part(yasmin_event_loop SOURCES event_loop.cpp framing.cpp USES yasmin_base ${UV_LIBRARY} ${CMAKE_DL_LIBS})

find_package(spdlog REQUIRED)
yasmin_add_part(yasmin_console_log SOURCES log_console.cpp USES yasmin_base)
target_link_libraries(yasmin_console_log PRIVATE spdlog::spdlog_header_only fmt::fmt-header-only)

find_path(ELFUTILS_HEADERS elfutils/libdwfl.h REQUIRED)
yasmin_add_part(yasmin_symbolizer SOURCES elfutils.cpp memory_map.cpp symbolizer.cpp USES yasmin_base)
target_include_directories(yasmin_symbolizer SYSTEM PUBLIC ${ELFUTILS_HEADERS})
