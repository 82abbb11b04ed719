yasmin_add_scenarios(grid_engine.bats slurm.bats stand_ins.bats)
