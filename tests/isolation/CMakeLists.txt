yasmin_add_program(keeper_of_secrets SOURCES keeper_of_secrets.c USES Yasmin::yasmin)
yasmin_add_scenarios(other_user.bats)
