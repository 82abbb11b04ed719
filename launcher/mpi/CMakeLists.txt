yasmin_add_part(yasmin_launcher_mpi
    SOURCES
        client_port.cpp
        container_settings.cpp
        container_variables.c
        coordinator.cpp
        fences.cpp
        host_service.cpp
        loopback.cpp
        messages.cpp
        mpich_files.cpp
        name_service.cpp
        pmi_socket.cpp
        pmix_service.cpp
        pending_requests.cpp
        spawn_planner.cpp
        spawn_queue.cpp
    USES yasmin_plan yasmin_pmi yasmin_pmix_channel)
if(TARGET pmix-server)
    add_dependencies(yasmin_launcher_mpi pmix-server)
endif()
