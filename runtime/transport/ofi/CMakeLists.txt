# Compiled in every build, so that it keeps up with the rest.
add_library(yasmin_without_libfabric OBJECT absent.cpp)
target_link_libraries(yasmin_without_libfabric PRIVATE yasmin_base)

if(NOT YASMIN_HAS_LIBFABRIC)
    target_sources(yasmin_runtime PRIVATE $<TARGET_OBJECTS:yasmin_without_libfabric>)
    return()
endif()

target_sources(yasmin_runtime PRIVATE
    back_end.cpp
    fabric.cpp
    library.cpp
    ofi_endpoint.cpp
    ofi_progress.cpp
    ofi_recovery.cpp
    peer.cpp
    provider.cpp
    sequencer.cpp
    windows.cpp)

# Only the headers: the library is loaded on first use.
target_include_directories(yasmin_runtime SYSTEM PUBLIC ${Fabric_INCLUDE_DIRS})
