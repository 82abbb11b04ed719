yasmin_add_unit_test(transport SOURCES transport_test.cpp fabric_test.cpp backlog_test.cpp USES yasmin_runtime)

yasmin_add_program(traffic SOURCES traffic.c USES Yasmin::yasmin)

yasmin_add_scenarios(rails.bats addresses.bats vanishing.bats fabric.bats)
