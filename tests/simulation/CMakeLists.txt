yasmin_add_part(simulation SOURCES cluster.cpp host.cpp random_program.cpp thread.cpp USES yasmin_engine)
yasmin_add_unit_test(simulation SOURCES moves_test.cpp random_test.cpp scenarios_test.cpp steps_test.cpp
    turns_test.cpp USES simulation)

yasmin_add_scenarios(purity.bats)
