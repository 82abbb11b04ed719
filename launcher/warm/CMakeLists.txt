yasmin_add_part(yasmin_warm
    SOURCES hub_client.cpp hub_protocol.cpp
    USES yasmin_event_loop yasmin_hostfiles)
