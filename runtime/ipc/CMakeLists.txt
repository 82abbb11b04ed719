target_sources(yasmin_runtime PRIVATE
    control_block.cpp
    messaging.cpp
    network.cpp
    own_program.cpp
    server_connection.cpp
    waiter.cpp)
