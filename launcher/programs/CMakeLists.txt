yasmin_add_part(yasmin_programs SOURCES installation.cpp libraries.cpp program.cpp USES yasmin_base)
