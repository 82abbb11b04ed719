target_sources(yasmin_runtime PRIVATE
    host_locks.cpp
    locks.cpp
    parking_lot.cpp
    private_lock_warning.cpp)
