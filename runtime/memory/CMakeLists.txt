target_sources(yasmin_runtime PRIVATE
    frames.cpp
    layout.cpp
    mprotect_trap.cpp
    mprotect_view.cpp
    page_access.cpp
    segment.cpp
    segment_index.cpp
    shared_segv.cpp
    stopped_rank.cpp
    userfault.cpp)
