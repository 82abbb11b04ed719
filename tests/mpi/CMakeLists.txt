include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)

yasmin_add_unit_test(pmi SOURCES pmi_test.cpp USES yasmin_launcher_mpi)
yasmin_add_mpi_program(mpi_subject SOURCES subject.c)
yasmin_add_program(pmi2_client SOURCES pmi2_client.c USES pmi2)
yasmin_add_scenarios(one_host.bats hosts.bats)
