find_package(nlohmann_json REQUIRED)

yasmin_add_part(yasmin_verdict SOURCES summary.cpp verdict.cpp USES yasmin_protocol)
target_link_libraries(yasmin_verdict PRIVATE nlohmann_json::nlohmann_json)
