yasmin_add_program(sweep SOURCES main.c memory.c calls.c spinning.c containers.cpp USES measure Yasmin::yasmin)

set(macros ${PROJECT_SOURCE_DIR}/runtime/api/parmacs/parmacs.m4)
add_custom_command(OUTPUT workers.c DEPENDS workers.c.in ${macros}
    COMMAND m4 ${macros} ${CMAKE_CURRENT_SOURCE_DIR}/workers.c.in >workers.c)
yasmin_add_program(sweep-parmacs SOURCES workers.c USES measure Yasmin::yasmin)
target_include_directories(sweep-parmacs PRIVATE ..)
