yasmin_add_part(yasmin_managers
    SOURCES
        ccs/manager.cpp
        lsf/manager.cpp
        managers.cpp
        pbs/manager.cpp
        sge/manager.cpp
        slurm/component.cpp
        slurm/gpus.cpp
        slurm/manager.cpp
        slurm/step.cpp
        slurm/step_variables.cpp
    USES yasmin_hostfiles)

# Apart, so that yrun does not carry what only the yasmin tool needs.
yasmin_add_part(yasmin_batch
    SOURCES batch.cpp batch_script.cpp ccs/batch.cpp ccs/job_record.cpp slurm/batch.cpp
    USES yasmin_base)

if(YASMIN_HAS_SLURM)
    add_subdirectory(slurm/spank)
endif()
