target_sources(libyasmin PRIVATE crew.cpp globals.cpp memory.cpp synchronisation.cpp workers.cpp)

configure_file(parmacs.m4 ${PROJECT_BINARY_DIR}/share/yasmin/parmacs.m4 COPYONLY)
install(FILES parmacs.m4 DESTINATION share/yasmin)

set(first_object ${PROJECT_BINARY_DIR}/lib/yasmin/first.o)
add_custom_command(OUTPUT ${first_object} DEPENDS first_object.c ../../include/yasmin_parmacs.h
    COMMAND ${CMAKE_C_COMPILER} -fPIC -c ${CMAKE_CURRENT_SOURCE_DIR}/first_object.c -o ${first_object})
add_custom_target(yasmin_first_object DEPENDS ${first_object})
add_dependencies(libyasmin yasmin_first_object)
install(FILES ${first_object} DESTINATION lib/yasmin)
