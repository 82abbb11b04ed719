cmake_minimum_required(VERSION 3.25)
project(Yasmin VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
option(YASMIN_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Conventions.cmake)
include(cmake/Sanitizers.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
include(cmake/OptionalParts.cmake)

foreach(part base hostfiles pmi plugins launcher runtime profiler packaging)
    add_subdirectory(${part})
endforeach()

if(BUILD_TESTING)
    enable_testing()
    include(cmake/Testing.cmake)
    foreach(part examples benchmarks tests)
        add_subdirectory(${part})
    endforeach()
endif()

yasmin_report_left_out()
