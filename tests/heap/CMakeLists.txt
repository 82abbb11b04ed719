yasmin_add_unit_test(heap SOURCES arena_test.cpp USES yasmin_runtime)

foreach(subject freeing_twice heap_memory)
    yasmin_add_program(${subject} SOURCES ${subject}.c USES Yasmin::yasmin Threads::Threads)
endforeach()
yasmin_add_program(containing SOURCES containing.cpp USES Yasmin::yasmin)
set_target_properties(containing PROPERTIES CXX_STANDARD 17)

yasmin_add_scenarios(one_host.bats across_hosts.bats)
