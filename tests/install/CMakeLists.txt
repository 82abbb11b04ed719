# The runtime as a site without libfabric has it, from the same objects: the linker takes absent.cpp's calls, and
# so nothing of the archive's ofi/.
set(lean ${PROJECT_BINARY_DIR}/programs/without_libfabric)
add_library(lean_library SHARED $<TARGET_OBJECTS:libyasmin>)
target_link_options(lean_library PRIVATE $<TARGET_PROPERTY:libyasmin,LINK_OPTIONS>)
set_target_properties(lean_library PROPERTIES OUTPUT_NAME yasmin SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${lean})
add_executable(lean_server $<TARGET_OBJECTS:yasmin-server>)
set_target_properties(lean_server PROPERTIES OUTPUT_NAME yasmin-server RUNTIME_OUTPUT_DIRECTORY ${lean}/yasmin)
target_link_libraries(lean_library PRIVATE yasmin_without_libfabric $<TARGET_PROPERTY:libyasmin,LINK_LIBRARIES>)
target_link_libraries(lean_server PRIVATE yasmin_without_libfabric $<TARGET_PROPERTY:yasmin-server,LINK_LIBRARIES>)

yasmin_add_scenarios(completion.bats left_out.bats packages.bats tree.bats)
