yasmin_add_part(yasmin_launcher_mpi
    SOURCES
        coordinator.cpp
        fences.cpp
        host_service.cpp
        messages.cpp
        name_service.cpp
        pmi_socket.cpp
        questions.cpp
    USES yasmin_pmi yasmin_event_loop)
