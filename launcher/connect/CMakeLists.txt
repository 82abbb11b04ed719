pkg_check_modules(libssh REQUIRED libssh>=0.10 libcrypto)
find_library(SODIUM_LIBRARY NAMES libsodium.a sodium REQUIRED) # static for preference: yrun loads faster

yasmin_add_part(yasmin_connect
    SOURCES
        agent_copy.cpp
        agent_start.cpp
        callback.cpp
        callback_listener.cpp
        cancellation.cpp
        connector.cpp
        greeting.cpp
        local.cpp
        manager_connector.cpp
        starter.cpp
        starter_process.cpp
        step_splitter.cpp
        exiting_starters.cpp
        ssh/config.cpp
        ssh/tcp_connect.cpp
        ssh/failure_cache.cpp
        ssh/identities.cpp
        ssh/keywords.cpp
        ssh/known_hosts.cpp
        ssh/libssh.cpp
        ssh/login.cpp
        ssh/pattern.cpp
        ssh/prompts.cpp
        ssh/forwarder.cpp
        ssh/session.cpp
        ssh/secure_shell.cpp
        ssh/system_ssh.cpp
    USES yasmin_base yasmin_event_loop yasmin_handshake yasmin_managers yasmin_programs ${SODIUM_LIBRARY} ${CMAKE_DL_LIBS})

# Only the headers: the libraries are loaded on first use.
target_include_directories(yasmin_connect SYSTEM PUBLIC ${libssh_INCLUDE_DIRS})
