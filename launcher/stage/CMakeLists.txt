yasmin_add_part(yasmin_libraries SOURCES libraries.cpp USES yasmin_base)
yasmin_add_part(yasmin_stage SOURCES receiver.cpp sender.cpp USES yasmin_libraries yasmin_plan)
