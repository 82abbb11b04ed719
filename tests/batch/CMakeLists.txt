yasmin_add_unit_test(batch_waiting SOURCES waiting_test.cpp USES yasmin_submit)
yasmin_add_scenarios(scripts.bats squeue.bats slurm.bats ccs.bats)
