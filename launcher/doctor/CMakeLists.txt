# In the agent.
yasmin_add_part(yasmin_host_check SOURCES host_check.cpp reachability.cpp USES yasmin_connect yasmin_plan)

# In the yasmin tool.
yasmin_add_part(yasmin_doctor
    SOURCES command.cpp diagnosis.cpp checker.cpp
    USES yasmin_connect yasmin_console_log yasmin_plan yasmin_protocol yasmin_persistent)
