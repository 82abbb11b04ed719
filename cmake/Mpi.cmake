# Programs that are built once for each MPI library that is installed.

include_guard(GLOBAL)

pkg_check_modules(mpich QUIET IMPORTED_TARGET GLOBAL mpich)
pkg_check_modules(openmpi QUIET IMPORTED_TARGET GLOBAL ompi-c)

# The current releases that scripts/install-conda-packages has installed, if any.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-conda-packages --root
    OUTPUT_VARIABLE conda_root OUTPUT_STRIP_TRAILING_WHITESPACE)
foreach(mpi mpich5 openmpi5)
    set(prefix ${conda_root}/${mpi})
    if(conda_root AND EXISTS ${prefix}/.installed)
        add_library(Conda::${mpi} SHARED IMPORTED GLOBAL)
        set_target_properties(Conda::${mpi} PROPERTIES
            IMPORTED_LOCATION ${prefix}/lib/libmpi.so INTERFACE_INCLUDE_DIRECTORIES ${prefix}/include)
    endif()
endforeach()

# yasmin_add_mpi_program(NAME SOURCES file... [USES target...])
# Builds programs/NAME-mpich and programs/NAME-openmpi, and likewise NAME-mpich5 and NAME-openmpi5.
function(yasmin_add_mpi_program name)
    cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
    foreach(library PkgConfig::mpich PkgConfig::openmpi Conda::mpich5 Conda::openmpi5)
        if(TARGET ${library})
            string(REGEX REPLACE ".*::" "" mpi ${library})
            yasmin_add_program(${name}-${mpi} SOURCES ${ARG_SOURCES} USES ${library} ${ARG_USES})
        endif()
    endforeach()
endfunction()
