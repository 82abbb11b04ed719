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

yasmin_add_part(yasmin_pmix_link SOURCES pmix/link.cpp USES yasmin_pmi yasmin_event_loop)

pkg_check_modules(pmix IMPORTED_TARGET pmix>=4.2)
if(NOT pmix_FOUND)
    message(WARNING "PMIx 4.2 or later was not found: yrun will not start Open MPI programs")
    return()
endif()
add_executable(pmix-server pmix/door.cpp pmix/info.cpp pmix/main.cpp pmix/namespaces.cpp pmix/upcalls.cpp)
target_link_libraries(pmix-server PRIVATE yasmin_pmix_link PkgConfig::pmix)
set_target_properties(pmix-server PROPERTIES
    ENABLE_EXPORTS ON # for pmix/door.cpp
    INSTALL_RPATH_USE_LINK_PATH ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/yasmin)
install(TARGETS pmix-server DESTINATION libexec/yasmin)
