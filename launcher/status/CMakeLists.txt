find_package(nlohmann_json REQUIRED)

yasmin_add_part(yasmin_status SOURCES summary.cpp job_status.cpp USES yasmin_protocol)
target_link_libraries(yasmin_status PRIVATE nlohmann_json::nlohmann_json)
