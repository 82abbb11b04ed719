yasmin_add_part(yasmin_stage SOURCES receiver.cpp sender.cpp USES yasmin_plan yasmin_programs)
