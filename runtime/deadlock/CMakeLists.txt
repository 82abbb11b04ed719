target_sources(yasmin_runtime PRIVATE
    announcement.cpp
    census.cpp
    detector.cpp
    explanation.cpp
    rank_waits.cpp
    signal_reach.cpp
    wait_table.cpp)
