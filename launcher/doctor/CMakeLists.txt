# In the agent.
yasmin_add_part(yasmin_examine SOURCES examine.cpp reachability.cpp USES yasmin_connect yasmin_plan)

# In the yasmin tool.
yasmin_add_part(yasmin_doctor
    SOURCES command.cpp diagnosis.cpp rounds.cpp
    USES yasmin_connect yasmin_console_log yasmin_plan yasmin_protocol yasmin_warm)
