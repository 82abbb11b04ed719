yasmin_add_unit_test(budget SOURCES budget_test.cpp cgroup_test.cpp USES yasmin_engine)

yasmin_add_program(filling SOURCES filling.c USES Yasmin::yasmin)
yasmin_add_program(large_globals SOURCES large_globals.c USES Yasmin::yasmin)

yasmin_add_scenarios(limits.bats cgroups.bats)
