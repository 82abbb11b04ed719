yasmin_add_unit_test(runtime SOURCES page_protocol_test.cpp bookkeeping_test.cpp USES yasmin_runtime)

yasmin_add_scenarios(examples.bats examples_across_hosts.bats)

foreach(subject ending grouping locking ordering storing)
    yasmin_add_program(${subject} SOURCES ${subject}.c USES Yasmin::yasmin Threads::Threads)
endforeach()
yasmin_add_scenarios(one_host.bats across_hosts.bats)
