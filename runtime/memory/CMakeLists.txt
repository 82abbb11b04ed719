target_sources(yasmin_runtime PRIVATE
    budget_policy.cpp
    layout.cpp
    memory_meter.cpp
    mprotect/rank_threads.cpp
    mprotect/shared_segv.cpp
    mprotect/trap.cpp
    mprotect/view.cpp
    page_access.cpp
    segment.cpp
    segment_index.cpp
    userfault.cpp)
