target_sources(yasmin_runtime PRIVATE
    budget.cpp
    control_block.cpp
    messaging.cpp
    network.cpp
    no_memory.cpp
    own_program.cpp
    server_connection.cpp
    wait_monitor.cpp
    waiter.cpp)
