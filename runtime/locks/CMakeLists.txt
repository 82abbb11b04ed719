target_sources(yasmin_runtime PRIVATE
    lock_directory.cpp
    locks.cpp
    parking_lot.cpp)
