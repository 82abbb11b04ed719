target_sources(libyasmin PRIVATE memory.cpp synchronisation.cpp worker_pool.cpp workers.cpp)

configure_file(parmacs.m4 ${PROJECT_BINARY_DIR}/share/yasmin/parmacs.m4 COPYONLY)
install(FILES parmacs.m4 DESTINATION share/yasmin)

set(first_object ${PROJECT_BINARY_DIR}/lib/yasmin/first.o)
add_library(yasmin_page_start OBJECT first_object.c)
target_compile_options(yasmin_page_start PRIVATE -fno-sanitize=all) # it goes into any program
add_custom_command(OUTPUT ${first_object} DEPENDS yasmin_page_start $<TARGET_OBJECTS:yasmin_page_start>
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:yasmin_page_start> ${first_object})
add_custom_target(yasmin_first_object DEPENDS ${first_object})
add_dependencies(libyasmin yasmin_first_object)
install(FILES ${first_object} DESTINATION lib/yasmin)
