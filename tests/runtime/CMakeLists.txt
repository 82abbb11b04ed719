yasmin_add_unit_test(runtime SOURCES bookkeeping_test.cpp USES yasmin_engine)

yasmin_add_scenarios(examples.bats examples_across_hosts.bats)

foreach(subject cancelling dying_in_init ending grouping handling_timer lock_memory locking ordering stalling storing)
    yasmin_add_program(${subject} SOURCES ${subject}.c USES Yasmin::yasmin Threads::Threads)
endforeach()
set(random_job main.c job.c arrays.c atomics.c conditions.c heap.c locks.c logs.c segments.c timer.c)
list(TRANSFORM random_job PREPEND random_job/)
yasmin_add_program(random_job SOURCES ${random_job} USES Yasmin::yasmin Threads::Threads)
yasmin_add_scenarios(one_host.bats across_hosts.bats interruptions.bats random_job.bats)

yasmin_add_program(retiring SOURCES retiring.cpp USES Yasmin::yasmin)
include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)
yasmin_add_mpi_program(retiring_before_mpi SOURCES retiring_before_mpi.c USES Yasmin::yasmin)
yasmin_add_scenarios(retiring.bats)

yasmin_add_program(misusing SOURCES misusing.cpp USES Yasmin::yasmin Threads::Threads)
yasmin_add_scenarios(misuse.bats)
