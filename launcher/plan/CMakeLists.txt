yasmin_add_part(yasmin_plan
    SOURCES
        allocation_plan.cpp
        aliases.cpp
        environment.cpp
        host_choice.cpp
        manager_names.cpp
        plan.cpp
        plan_job.cpp
        planner.cpp
        rank_counts.cpp
        rankfile.cpp
        rendezvous.cpp
        survey.cpp
        task_binding.cpp
    USES yasmin_options yasmin_managers yasmin_programs)
