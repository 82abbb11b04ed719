yasmin_add_scenarios(grid_engine.bats like_srun.bats slurm.bats slurm_site.bats stand_ins.bats)
