pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)

yasmin_add_part(yasmin_settings SOURCES settings/command.cpp settings/settings.cpp USES yasmin_base)

yasmin_add_part(yasmin_runtime USES yasmin_handshake yasmin_pmi_client yasmin_settings PkgConfig::Sodium ${CMAKE_DL_LIBS})
# The layers, lowest first. Each uses only those before it.
foreach(layer support bootstrap transport memory dsm profile deadlock ipc posts collectives locks heap rank image)
    add_subdirectory(${layer})
endforeach()
target_compile_options(yasmin_runtime PUBLIC -fopenmp-simd $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>) # simd is a hint

add_subdirectory(server)

add_library(libyasmin SHARED
    api/sci/collectives.cpp
    api/sci/errors.cpp
    api/sci/groups.cpp
    api/sci/heaps.cpp
    api/sci/job.cpp
    api/sci/locks.cpp
    api/sci/posts.cpp
    api/sci/segments.cpp)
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

add_subdirectory(api/parmacs)
# A call that can wait keeps its frame, so that a stack shows it by name.
file(GLOB waiting_calls api/sci/*.cpp api/parmacs/*.cpp)
set_source_files_properties(${waiting_calls} api/shmem/calls/synchronising.cpp api/shmem/calls/untyped.cpp
    PROPERTIES COMPILE_OPTIONS -fno-optimize-sibling-calls)

add_subdirectory(api/shmem)
add_subdirectory(interpose)
add_subdirectory(toolchain)

if(YASMIN_SANITIZE) # a sanitizer calls mkdir for its log before it is ready
    set_source_files_properties(interpose/path_calls.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")
endif()
if(YASMIN_SANITIZE STREQUAL thread) # its own variables are among those that these move
    set_source_files_properties(image/page_file.cpp image/shared_globals.cpp support/threads.cpp
        PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
    set_source_files_properties(interpose/thread_calls.cpp PROPERTIES COMPILE_DEFINITIONS YASMIN_THREAD_SANITIZER)
endif()
