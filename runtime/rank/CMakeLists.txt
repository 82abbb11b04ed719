target_sources(yasmin_runtime PRIVATE
    failures.cpp
    groups.cpp
    handles.cpp
    profiling.cpp
    retiring.cpp
    rma.cpp
    runtime.cpp
    segments.cpp
    split_type.cpp)
