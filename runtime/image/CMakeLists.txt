target_sources(yasmin_runtime PRIVATE
    executable.cpp
    fork_copies.cpp
    page_file.cpp
    shared_globals.cpp
    snapshot.cpp
    used_pages.cpp)
