yasmin_add_part(yasmin_output
    SOURCES console.cpp files.cpp folding.cpp line_arbiter.cpp merger.cpp writer.cpp
    USES yasmin_event_loop yasmin_protocol)
