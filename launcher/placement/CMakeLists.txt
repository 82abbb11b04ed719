pkg_check_modules(hwloc REQUIRED hwloc>=2.5)

yasmin_add_part(yasmin_placement
    SOURCES
        affinity.cpp
        assignment.cpp
        gpu_sharing.cpp
        memory_policy.cpp
        placement.cpp
        slot_list.cpp
        topology.cpp
        visible_gpus.cpp
    USES yasmin_base ${CMAKE_DL_LIBS})

# Only the headers: the library is loaded on first use.
target_include_directories(yasmin_placement SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
