target_sources(libyasmin PRIVATE crew.cpp globals.cpp memory.cpp synchronisation.cpp workers.cpp)

configure_file(parmacs.m4 ${PROJECT_BINARY_DIR}/share/yasmin/parmacs.m4 COPYONLY)
install(FILES parmacs.m4 DESTINATION share/yasmin)
