target_sources(libyasmin PRIVATE
    calls/one_sided.cpp
    calls/synchronising.cpp
    calls/untyped.cpp
    collectives.cpp
    library.cpp
    symmetric_heap.cpp
    teams.cpp
    transfers.cpp
    waits.cpp)
