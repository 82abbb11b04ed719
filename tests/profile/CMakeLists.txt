yasmin_add_unit_test(profile SOURCES profile_test.cpp report_receiver_test.cpp USES yasmin_launcher_profile yasmin_profile_logic)

yasmin_add_program(planted SOURCES planted.c USES Yasmin::yasmin)
yasmin_add_program(odd_names SOURCES odd_names.cpp USES Yasmin::yasmin)
target_compile_options(planted PRIVATE -g)
target_compile_options(odd_names PRIVATE -g -O0) # so that yasmin.hpp's calls have frames

yasmin_add_scenarios(across_hosts.bats one_host.bats)
