yasmin_add_unit_test(base SOURCES descriptors_test.cpp USES yasmin_base)
