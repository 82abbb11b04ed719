yasmin_add_unit_test(base SOURCES descriptors_test.cpp duration_test.cpp handshake_test.cpp USES yasmin_event_loop yasmin_handshake ${SODIUM_LIBRARY})
