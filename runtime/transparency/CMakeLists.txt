# Wrappers of the C library's calls. Only libyasmin has them, and ../exports.map lists their names.
target_sources(libyasmin PRIVATE
    file_calls.cpp
    path_calls.cpp
    signal_calls.cpp
    socket_calls.cpp
    stdio_calls.cpp
    stopover.cpp)
