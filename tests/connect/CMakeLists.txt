yasmin_add_unit_test(ssh_config SOURCES ssh_config_test.cpp USES yasmin_connect)

yasmin_add_program(echo_agents SOURCES echo_agents.cpp USES yasmin_connect)
yasmin_add_program(without_userfaultfd SOURCES without_userfaultfd.c)

add_library(staged_library SHARED staged_library.c)
set_target_properties(staged_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
yasmin_add_program(staged_program SOURCES staged_program.c USES staged_library)

yasmin_add_scenarios(doctor.bats remote_shells.bats stage.bats trust.bats)
yasmin_add_scenarios(current_releases.bats penalties.bats)
yasmin_add_scenarios(remote_shells.bats trust.bats AS current WITH "CURRENT=openssh10 libssh")
