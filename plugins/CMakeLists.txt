yasmin_add_part(yasmin_managers
    SOURCES
        ccs/manager.cpp
        lsf/manager.cpp
        managers.cpp
        pbs/manager.cpp
        sge/manager.cpp
        slurm/manager.cpp
    USES yasmin_hostfiles)
