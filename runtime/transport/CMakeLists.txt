target_sources(yasmin_runtime PRIVATE
    endpoint.cpp
    packets/buffer.cpp
    packets/rma_engine.cpp
    packets/stream.cpp
    tcp/rail_set.cpp
    tcp/bandwidth.cpp
    tcp/host_address.cpp
    tcp/link.cpp
    tcp/sockets.cpp
    tcp/stalls.cpp
    tcp/tcp_connecting.cpp
    tcp/tcp_endpoint.cpp
    tcp/tcp_monitoring.cpp)
add_subdirectory(ofi)
