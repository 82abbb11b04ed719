yasmin_add_program(ssh_floor SOURCES ssh_floor.c USES ssh Threads::Threads)
yasmin_add_program(launch_probe SOURCES launch_probe.c)

add_library(measure STATIC measure.c)
yasmin_add_program(pages SOURCES pages.c USES measure Yasmin::yasmin)
yasmin_add_program(links SOURCES links.c USES measure Yasmin::yasmin)
add_subdirectory(kernels)
add_subdirectory(sweep)

pkg_check_modules(libfabric REQUIRED IMPORTED_TARGET libfabric)
yasmin_add_program(beside_libfabric SOURCES beside_libfabric.c USES measure Yasmin::yasmin PkgConfig::libfabric)

include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)
yasmin_add_program(one_sided SOURCES one_sided.c USES measure Yasmin::yasmin Threads::Threads)
yasmin_add_mpi_program(mpi_ping_pong SOURCES mpi_ping_pong.c USES measure)
find_library(OSHMEM_LIBRARY oshmem)
if(OSHMEM_LIBRARY AND TARGET PkgConfig::openmpi)
    yasmin_add_program(one_sided-openmpi SOURCES one_sided.c USES measure ${OSHMEM_LIBRARY} PkgConfig::openmpi Threads::Threads)
endif()
