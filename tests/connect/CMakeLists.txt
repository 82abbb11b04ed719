yasmin_add_program(echo_agents SOURCES echo_agents.cpp USES yasmin_connect)
