# Programs that are built once for each MPI library that is installed.

include_guard(GLOBAL)

pkg_check_modules(mpich QUIET IMPORTED_TARGET GLOBAL mpich)
pkg_check_modules(openmpi QUIET IMPORTED_TARGET GLOBAL ompi-c)

# yasmin_add_mpi_program(NAME SOURCES file... [USES target...])
# Builds programs/NAME-mpich and programs/NAME-openmpi.
function(yasmin_add_mpi_program name)
    cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
    foreach(mpi mpich openmpi)
        if(TARGET PkgConfig::${mpi})
            yasmin_add_program(${name}-${mpi} SOURCES ${ARG_SOURCES} USES PkgConfig::${mpi} ${ARG_USES})
        endif()
    endforeach()
endfunction()
