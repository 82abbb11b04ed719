yasmin_add_program(launch_subject SOURCES subject.c)
yasmin_add_program(hub_knocker SOURCES hub_knocker.cpp USES yasmin_warm)

yasmin_add_unit_test(launch SOURCES logic_test.cpp tree_test.cpp USES yasmin_job)

yasmin_add_scenarios(booted.bats endings.bats hosts.bats output.bats)
