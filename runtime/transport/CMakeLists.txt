target_sources(yasmin_runtime PRIVATE
    endpoint.cpp
    packets/buffer.cpp
    packets/conversation.cpp
    packets/stream.cpp
    tcp/bundle.cpp
    tcp/gauge.cpp
    tcp/host_address.cpp
    tcp/link.cpp
    tcp/sockets.cpp
    tcp/stalls.cpp
    tcp/tcp_dialling.cpp
    tcp/tcp_endpoint.cpp
    tcp/tcp_tending.cpp)
add_subdirectory(ofi)
