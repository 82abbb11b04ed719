pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)

yasmin_add_part(yasmin_settings SOURCES settings/command.cpp settings/settings.cpp USES yasmin_base)

# The layers, lowest first. Each uses only those before it.
yasmin_add_part(yasmin_runtime
    SOURCES
        support/futex.cpp
        support/hardware.cpp
        support/machine.cpp
        support/nudger.cpp
        support/poller.cpp
        support/refusal.cpp
        support/scheduling.cpp
        support/threads.cpp
        bootstrap/claim.cpp
        bootstrap/job.cpp
        bootstrap/mpi_exchange.cpp
        bootstrap/pmi_exchange.cpp
        bootstrap/program_exchange.cpp
        transport/endpoint.cpp
        transport/packets/buffer.cpp
        transport/packets/conversation.cpp
        transport/packets/stream.cpp
        transport/tcp/bundle.cpp
        transport/tcp/gauge.cpp
        transport/tcp/handshake.cpp
        transport/tcp/host_card.cpp
        transport/tcp/link.cpp
        transport/tcp/sockets.cpp
        transport/tcp/stalls.cpp
        transport/tcp/tcp_dialling.cpp
        transport/tcp/tcp_endpoint.cpp
        transport/tcp/tcp_tending.cpp
        host/board.cpp
        host/mail.cpp
        host/network.cpp
        host/own_program.cpp
        host/server_line.cpp
        host/waiter.cpp
        memory/executable.cpp
        memory/fork_copies.cpp
        memory/frames.cpp
        memory/layout.cpp
        memory/mprotect_trap.cpp
        memory/mprotect_view.cpp
        memory/page_access.cpp
        memory/segment.cpp
        memory/segment_index.cpp
        memory/shared_segv.cpp
        memory/stopped_rank.cpp
        memory/userfault.cpp
        profile/page_recorder.cpp
        profile/probes.cpp
        coherence/backoff.cpp
        coherence/page_cache.cpp
        coherence/page_home.cpp
        coherence/pages.cpp
        coherence/prefetcher.cpp
        coherence/release/diff.cpp
        coherence/release/notice_log.cpp
        coherence/release/release_cache.cpp
        coherence/release/release_home.cpp
        coherence/release/release_host.cpp
        sync/courier.cpp
        sync/group.cpp
        sync/leaders.cpp
        sync/lock_directory.cpp
        sync/locks.cpp
        sync/neighbours.cpp
        sync/parking_lot.cpp
        sync/whereabouts.cpp
        heap/arena.cpp
        heap/heap.cpp
        heap/remote_parts.cpp
        rank/copier.cpp
        rank/groups.cpp
        rank/profiling.cpp
        rank/runtime.cpp
        rank/segments.cpp
        rank/split_type.cpp
    USES yasmin_pmi_client yasmin_settings PkgConfig::Sodium ${CMAKE_DL_LIBS})
add_subdirectory(transport/ofi)
target_compile_options(yasmin_runtime PUBLIC -fopenmp-simd $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>) # simd is a hint

yasmin_add_part(yasmin_server SOURCES
    server/condition_service.cpp
    server/fault_service.cpp
    server/hosted_segment.cpp
    server/lock_service.cpp
    server/memory_service.cpp
    server/rank_requests.cpp
    server/release_service.cpp
    server/server.cpp
    server/thread_watch.cpp
    server/transfer_service.cpp
    USES yasmin_runtime)
add_executable(yasmin-server server/main.cpp)
target_link_libraries(yasmin-server PRIVATE yasmin_server)
set_target_properties(yasmin-server PROPERTIES
    INSTALL_RPATH $ORIGIN/.. RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/yasmin)
install(TARGETS yasmin-server DESTINATION lib/yasmin)

add_library(libyasmin SHARED
    faces/sci/collectives.cpp
    faces/sci/groups.cpp
    faces/sci/heaps.cpp
    faces/sci/job.cpp
    faces/sci/locks.cpp
    faces/sci/segments.cpp)
target_link_libraries(libyasmin PRIVATE yasmin_runtime)
target_include_directories(libyasmin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# It is never unloaded, because its threads and its exit handler outlive any dlclose.
target_link_options(libyasmin PRIVATE LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT YASMIN_SANITIZE) # a sanitizer's runtime is in the program
    target_link_options(libyasmin PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(libyasmin PROPERTIES
    OUTPUT_NAME yasmin EXPORT_NAME yasmin SOVERSION 0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(libyasmin yasmin-server)
add_library(Yasmin::yasmin ALIAS libyasmin)

add_subdirectory(faces/parmacs)
# A call that can wait keeps its frame, so that a stack shows it by name.
file(GLOB waiting_calls faces/sci/*.cpp)
set_source_files_properties(${waiting_calls} faces/shmem/calls/synchronising.cpp faces/shmem/calls/untyped.cpp
    PROPERTIES COMPILE_OPTIONS -fno-optimize-sibling-calls)

add_subdirectory(faces/shmem)
add_subdirectory(transparency)
add_subdirectory(toolchain)

if(YASMIN_SANITIZE) # a sanitizer calls mkdir for its log before it is ready
    set_source_files_properties(transparency/path_calls.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")
endif()
if(YASMIN_SANITIZE STREQUAL thread) # its own variables are among those that these move
    set_source_files_properties(faces/shmem/variables.cpp memory/executable.cpp support/threads.cpp
        PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
