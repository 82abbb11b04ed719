# What keeps the C library working as a program expects. Only libyasmin has it; ../exports.map lists the wrapped calls.
target_sources(libyasmin PRIVATE
    file_calls.cpp
    last_thread.cpp
    path_calls.cpp
    signal_calls.cpp
    socket_calls.cpp
    stdio_calls.cpp
    thread_calls.cpp
    bounce_buffer.cpp)
