yasmin_add_scenarios(text.bats commands.bats)
