include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)

yasmin_add_unit_test(pmi SOURCES pmi_test.cpp USES yasmin_launcher_mpi)
yasmin_add_mpi_program(mpi_subject SOURCES subject.c)
yasmin_add_program(pmi2_client SOURCES pmi2_client.c USES pmi2)
yasmin_add_program(parent SOURCES parent.c USES Yasmin::yasmin)

set(macros ${PROJECT_SOURCE_DIR}/runtime/api/parmacs/parmacs.m4)
add_custom_command(OUTPUT workers.c DEPENDS workers.c.in ${macros}
    COMMAND m4 ${macros} ${CMAKE_CURRENT_SOURCE_DIR}/workers.c.in >workers.c)
yasmin_add_program(parmacs_workers SOURCES workers.c USES Yasmin::yasmin)

set(for_each_mpi one_host.bats hosts.bats wrappers.bats containers.bats)
yasmin_add_scenarios(${for_each_mpi} clients.bats yasmin_in_containers.bats other_launchers.bats)
yasmin_add_scenarios(${for_each_mpi} AS mpich5 WITH MPIS=mpich5)
yasmin_add_scenarios(${for_each_mpi} other_launchers.bats AS openmpi5 WITH MPIS=openmpi5)
