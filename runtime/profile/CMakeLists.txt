target_sources(yasmin_runtime PRIVATE
    page_recorder.cpp
    probes.cpp)
