target_sources(yasmin_runtime PRIVATE
    backoff.cpp
    page_cache.cpp
    page_home.cpp
    pages.cpp
    prefetcher.cpp
    release/diff.cpp
    release/notice_log.cpp
    release/release_cache.cpp
    release/release_home.cpp
    release/release_host.cpp)
