target_sources(yasmin_runtime PRIVATE
    groups.cpp
    profiling.cpp
    rma.cpp
    runtime.cpp
    segments.cpp
    split_type.cpp)
