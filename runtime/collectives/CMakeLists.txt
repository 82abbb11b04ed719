target_sources(yasmin_runtime PRIVATE
    all_to_all.cpp
    disagreement.cpp
    group.cpp
    inter_host.cpp
    intra_host.cpp
    notice_exchange.cpp)
