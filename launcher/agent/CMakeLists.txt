yasmin_add_part(yasmin_agent
    SOURCES
        agent.cpp
        agent_signals.cpp
        descendants.cpp
        oom_monitor.cpp
        reaper.cpp
        rank_input.cpp
        rank_output.cpp
        roles.cpp
        signal_merger.cpp
        spawner.cpp
        step_tasks.cpp
        teardown.cpp
    USES yasmin_debug yasmin_launcher_mpi yasmin_plan yasmin_stage yasmin_tree_connections)
