yasmin_add_unit_test(release SOURCES diffs_and_notices_test.cpp USES yasmin_engine)

yasmin_add_program(race_free SOURCES race_free.c USES Yasmin::yasmin Threads::Threads)

yasmin_add_scenarios(across_hosts.bats parmacs.bats)
