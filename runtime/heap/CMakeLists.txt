target_sources(yasmin_runtime PRIVATE
    arena.cpp
    bad_free.cpp
    chunks.cpp
    heap.cpp
    heap_operation.cpp
    interleaved_blocks.cpp
    parts.cpp
    remote_parts.cpp
    spill.cpp)
