pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

yasmin_add_part(yasmin_placement
    SOURCES
        affinity.cpp
        assignment.cpp
        placement.cpp
        topology.cpp
    USES yasmin_base)
target_link_libraries(yasmin_placement PRIVATE PkgConfig::hwloc)
