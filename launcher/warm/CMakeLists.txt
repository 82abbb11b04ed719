yasmin_add_part(yasmin_warm
    SOURCES commands.cpp hub_client.cpp hub_protocol.cpp
    USES yasmin_event_loop yasmin_options yasmin_programs)

yasmin_add_part(yasmin_warm_daemons SOURCES hub.cpp resident.cpp USES yasmin_agent yasmin_warm)
