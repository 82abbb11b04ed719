yasmin_add_scenarios(slurm.bats stand_ins.bats)
