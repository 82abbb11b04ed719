target_sources(yasmin_runtime PRIVATE
    group.cpp
    leaders.cpp
    neighbours.cpp
    notice_exchange.cpp)
