yasmin_add_unit_test(plan SOURCES hostfiles_test.cpp placement_test.cpp plan_test.cpp USES yasmin_plan)
yasmin_add_scenarios(aliases.bats allocations.bats hosts.bats launchers.bats options.bats)
