yasmin_add_unit_test(slurm SOURCES slurm_test.cpp USES yasmin_plan)
yasmin_add_program(counting SOURCES counting.c USES Yasmin::yasmin)
yasmin_add_program(signal_subject SOURCES signal_subject.c)
yasmin_add_unit_test(signal_merger SOURCES signal_merger_test.cpp USES yasmin_agent)
yasmin_add_scenarios(slurm_signals.bats AS pgid WITH PROCTRACK=pgid)
yasmin_add_scenarios(slurm_signals.bats AS linuxproc WITH PROCTRACK=linuxproc)

yasmin_add_scenarios(grid_engine.bats like_srun.bats slurm.bats slurm_site.bats stand_ins.bats)
