# The target's name leaves `yasmin` to the library.
add_executable(yasmin_tool main.cpp)
set_target_properties(yasmin_tool PROPERTIES OUTPUT_NAME yasmin)
target_link_libraries(yasmin_tool PRIVATE
    yasmin_base
    yasmin_persistent
    yasmin_debug
    yasmin_doctor
    yasmin_settings
    yasmin_submit
)
install(TARGETS yasmin_tool)
