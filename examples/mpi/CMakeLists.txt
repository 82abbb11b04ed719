include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)

yasmin_add_mpi_program(mpi_hello SOURCES hello.c)
yasmin_add_mpi_program(mpi_tour SOURCES tour.c)
yasmin_add_mpi_program(both_models SOURCES both_models.c USES Yasmin::yasmin)
