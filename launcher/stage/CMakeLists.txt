yasmin_add_part(yasmin_stage SOURCES libraries.cpp USES yasmin_base)
