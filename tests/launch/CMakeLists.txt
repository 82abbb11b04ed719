yasmin_add_program(launch_subject SOURCES subject.c)
yasmin_add_program(mux_query SOURCES mux_query.cpp USES yasmin_persistent)

yasmin_add_unit_test(launch SOURCES logic_test.cpp tree_test.cpp USES yasmin_job)

yasmin_add_scenarios(booted.bats down_node.bats endings.bats hosts.bats keep_going.bats limits.bats output.bats)
