find_package(nlohmann_json REQUIRED)

yasmin_add_part(yasmin_job
    SOURCES attempt.cpp input_reader.cpp job.cpp summary.cpp verdict.cpp
    USES yasmin_agent yasmin_launcher_mpi yasmin_output yasmin_plan yasmin_tree_links yasmin_warm)
target_link_libraries(yasmin_job PRIVATE nlohmann_json::nlohmann_json)
