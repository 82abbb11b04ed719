yasmin_add_unit_test(runtime SOURCES page_protocol_test.cpp transport_test.cpp bookkeeping_test.cpp USES yasmin_runtime)

yasmin_add_scenarios(examples.bats examples_across_hosts.bats)
