target_sources(yasmin_runtime PRIVATE
    channels.cpp
    flush_timer.cpp
    function_ids.cpp
    outbox.cpp
    posts.cpp
    ring.cpp)
