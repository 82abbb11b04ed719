yasmin_add_part(yasmin_plan
    SOURCES
        environment.cpp
        host_choice.cpp
        plan.cpp
        plan_job.cpp
        planner.cpp
        rankfile.cpp
        survey.cpp
    USES yasmin_options yasmin_managers yasmin_programs)
