target_sources(yasmin_runtime PRIVATE
    api_error.cpp
    debug_state.cpp
    futex.cpp
    hardware.cpp
    helper_threads.cpp
    log.cpp
    machine.cpp
    poller.cpp
    scheduling.cpp
    threads.cpp)
