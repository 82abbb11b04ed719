yasmin_add_unit_test(deadlock SOURCES detector_test.cpp explanation_test.cpp USES yasmin_runtime)

foreach(subject deadlocking waiting)
    yasmin_add_program(${subject} SOURCES ${subject}.c USES Yasmin::yasmin Threads::Threads)
    target_compile_options(${subject} PRIVATE -g)
    if(CMAKE_C_COMPILER_ID STREQUAL GNU)
        target_compile_options(${subject} PRIVATE -fopenmp)
        target_link_options(${subject} PRIVATE -fopenmp)
    else()
        target_compile_options(${subject} PRIVATE -Wno-unknown-pragmas -Wno-source-uses-openmp)
    endif()
endforeach()

yasmin_add_scenarios(across_hosts.bats one_host.bats)
