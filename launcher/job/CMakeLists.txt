yasmin_add_part(yasmin_job
    SOURCES
        agent_tree.cpp
        attempt.cpp
        host_reports.cpp
        input_forwarder.cpp
        input_reader.cpp
        job.cpp
        job_signals.cpp
        launch_progress.cpp
        mpi_service.cpp
        rank_registry.cpp
        save_time.cpp
    USES yasmin_agent yasmin_launcher_mpi yasmin_output yasmin_plan yasmin_tree_connections yasmin_status yasmin_persistent)
