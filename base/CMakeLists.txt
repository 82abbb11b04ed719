yasmin_add_part(yasmin_base
    SOURCES
        error.cpp
        fd.cpp
        mapping.cpp
        unix_socket.cpp
    USES fmt::fmt Threads::Threads)
target_compile_definitions(yasmin_base PUBLIC YASMIN_VERSION="${PROJECT_VERSION}")
