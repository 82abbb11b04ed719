yasmin_add_program(irregular SOURCES with_yasmin.cpp USES measure Yasmin::yasmin)
yasmin_add_mpi_program(irregular SOURCES with_mpi.cpp USES measure)
