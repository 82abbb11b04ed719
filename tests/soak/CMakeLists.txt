yasmin_add_program(mixed_job SOURCES mixed_job.c USES Yasmin::yasmin Threads::Threads)
yasmin_add_scenarios(soak.bats)
