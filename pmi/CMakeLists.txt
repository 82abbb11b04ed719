yasmin_add_part(yasmin_pmi
    SOURCES
        codec.cpp
        local_world.cpp
        requests.cpp
        session.cpp
        session_pmi1.cpp
        session_pmi2.cpp
        world.cpp
    USES yasmin_base)
