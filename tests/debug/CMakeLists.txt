# Built as users build: optimised, with debug information.
yasmin_add_program(crashing SOURCES crashing.c USES Threads::Threads)
yasmin_add_program(hanging SOURCES hanging.c USES Yasmin::yasmin)
yasmin_add_program(straying SOURCES straying.cpp USES Yasmin::yasmin Threads::Threads)
target_compile_options(crashing PRIVATE -g)
target_compile_options(hanging PRIVATE -g)

yasmin_add_program(remote_waiter SOURCES remote_waiter.cpp USES Yasmin::yasmin yasmin_base)

yasmin_add_unit_test(debug SOURCES bad_address_test.cpp report_test.cpp USES yasmin_debug)

yasmin_add_scenarios(across_hosts.bats bad_addresses.bats one_host.bats)
