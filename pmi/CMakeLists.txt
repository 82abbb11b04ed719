yasmin_add_part(yasmin_pmi_codec SOURCES codec.cpp USES yasmin_base)
yasmin_add_part(yasmin_pmi_client SOURCES client.cpp USES yasmin_pmi_codec)

yasmin_add_part(yasmin_pmi
    SOURCES
        local_world.cpp
        port_greeting.cpp
        requests.cpp
        session.cpp
        session_pmi1.cpp
        session_pmi2.cpp
        world.cpp
    USES yasmin_pmi_codec)

yasmin_add_part(yasmin_pmix_channel SOURCES pmix/channel.cpp USES yasmin_pmi yasmin_event_loop)

if(NOT YASMIN_HAS_PMIX)
    return()
endif()
add_executable(pmix-server pmix/handoff.cpp pmix/info.cpp pmix/main.cpp pmix/namespaces.cpp pmix/upcalls.cpp)
target_link_libraries(pmix-server PRIVATE yasmin_pmix_channel PkgConfig::pmix)
set_target_properties(pmix-server PROPERTIES
    ENABLE_EXPORTS ON # for pmix/handoff.cpp
    INSTALL_RPATH $ORIGIN/../../lib
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/yasmin)
install(TARGETS pmix-server DESTINATION libexec/yasmin)
