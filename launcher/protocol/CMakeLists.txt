yasmin_add_part(yasmin_protocol SOURCES job_spec.cpp messages.cpp USES yasmin_base)
