target_sources(yasmin_runtime PRIVATE
    disagreement.cpp
    group.cpp
    inter_host.cpp
    intra_host.cpp
    notice_exchange.cpp)
