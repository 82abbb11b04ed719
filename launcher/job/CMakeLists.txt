yasmin_add_part(yasmin_job
    SOURCES attempt.cpp input_reader.cpp job.cpp
    USES yasmin_agent yasmin_launcher_mpi yasmin_output yasmin_plan yasmin_tree_connections yasmin_status yasmin_persistent)
