# Also a project of its own, so that an administrator can build the plugin alone for another Slurm release.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    project(YasminSpank C)
    find_path(SLURM_INCLUDE_DIR slurm/spank.h REQUIRED)
endif()

add_library(yasmin_spank MODULE plugin.c)
target_compile_definitions(yasmin_spank PRIVATE _GNU_SOURCE)
target_include_directories(yasmin_spank PRIVATE ${SLURM_INCLUDE_DIR} ../../..)
set_target_properties(yasmin_spank PROPERTIES
    PREFIX ""
    OUTPUT_NAME yasmin
    INSTALL_RPATH ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/slurm)
install(TARGETS yasmin_spank DESTINATION lib/slurm COMPONENT slurm)
