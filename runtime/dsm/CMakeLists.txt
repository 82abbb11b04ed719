# What ranks need too.
target_sources(yasmin_runtime PRIVATE release/notice_log.cpp)

yasmin_add_part(yasmin_engine
    SOURCES
        engine.cpp
        faults.cpp
        heap_releases.cpp
        heap_requests.cpp
        locks/conditions.cpp
        locks/lock_memory.cpp
        locks/page_token_directory.cpp
        locks/page_tokens.cpp
        locks/piggybacks.cpp
        locks/token_directory.cpp
        locks/tokens.cpp
        long_waits.cpp
        msi/cache.cpp
        msi/home.cpp
        msi/offers.cpp
        msi/owner.cpp
        msi/requests.cpp
        pages.cpp
        policy/contended_set.cpp
        policy/fetcher.cpp
        policy/gatherer.cpp
        policy/miss_groups.cpp
        policy/prefetch_hints.cpp
        policy/prefetcher.cpp
        policy/recurrence.cpp
        policy/refetch_detector.cpp
        policy/replay.cpp
        policy/short_walks.cpp
        policy/thrashing.cpp
        policy/turns.cpp
        release/cache.cpp
        release/diff.cpp
        release/home.cpp
        release/release_consistency.cpp
        release/release_host.cpp
        retirements.cpp
        transfers.cpp
        wire.cpp
    USES yasmin_runtime)
if(BUILD_TESTING)
    target_compile_definitions(yasmin_engine PUBLIC YASMIN_CHECK_INVARIANTS)
endif()
