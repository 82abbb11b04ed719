target_sources(yasmin_runtime PRIVATE
    arena.cpp
    heap.cpp
    remote_parts.cpp)
