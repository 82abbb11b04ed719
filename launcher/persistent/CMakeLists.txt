yasmin_add_part(yasmin_persistent
    SOURCES commands.cpp mux_client.cpp mux_protocol.cpp
    USES yasmin_event_loop yasmin_options yasmin_programs)

yasmin_add_part(yasmin_persistent_daemons SOURCES multiplexer.cpp persistent_agent.cpp USES yasmin_agent yasmin_persistent)
