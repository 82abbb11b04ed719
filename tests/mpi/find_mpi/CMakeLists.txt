# A user's project, which knows nothing of Yasmin.
cmake_minimum_required(VERSION 3.25)
project(UsesMpi C)
find_package(MPI REQUIRED)
enable_testing()

add_executable(hello ../../../examples/mpi/hello.c)
target_link_libraries(hello MPI::MPI_C)
add_test(NAME hello
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:hello> ${MPIEXEC_POSTFLAGS})
set_tests_properties(hello PROPERTIES PASS_REGULAR_EXPRESSION "rank 2 of 3")
