# Built as users build: optimised, with debug information.
yasmin_add_program(crashing SOURCES crashing.c USES Threads::Threads)
yasmin_add_program(hanging SOURCES hanging.c USES Yasmin::yasmin)
target_compile_options(crashing PRIVATE -g)
target_compile_options(hanging PRIVATE -g)

yasmin_add_scenarios(across_hosts.bats one_host.bats)
