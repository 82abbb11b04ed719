target_sources(yasmin_runtime PRIVATE
    claim.cpp
    job.cpp
    launcher.cpp
    launcher_abort.cpp
    mpi_exchange.cpp
    pmi_exchange.cpp
    program_exchange.cpp
    rank_address.cpp)

# Compiled in every build, so that it keeps up with the rest.
add_library(yasmin_without_pmix OBJECT pmix_absent.cpp)
target_link_libraries(yasmin_without_pmix PRIVATE yasmin_base)

if(NOT YASMIN_HAS_PMIX)
    target_sources(yasmin_runtime PRIVATE $<TARGET_OBJECTS:yasmin_without_pmix>)
    return()
endif()

# Only the headers: the library is loaded on first use.
add_library(yasmin_with_pmix OBJECT pmix_exchange.cpp)
target_link_libraries(yasmin_with_pmix PRIVATE yasmin_base)
target_include_directories(yasmin_with_pmix SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
target_sources(yasmin_runtime PRIVATE $<TARGET_OBJECTS:yasmin_with_pmix>)
