yasmin_add_part(yasmin_submit SOURCES commands.cpp values.cpp waiting.cpp USES yasmin_batch yasmin_options yasmin_programs)
