foreach(subject reaching.c teaming.c stopping.c profiled.cpp)
    cmake_path(GET subject STEM name)
    yasmin_add_program(shmem_${name} SOURCES ${subject} USES Yasmin::yasmin Threads::Threads)
    target_compile_options(shmem_${name} PRIVATE -O0) # stamped out for every type, they are slow to optimise
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)
yasmin_add_mpi_program(shmem_beside SOURCES beside_mpi.c USES Yasmin::yasmin)

function(add_variables_subject way)
    yasmin_add_program(shmem_variables_${way} SOURCES variables.c USES Yasmin::yasmin)
    set_target_properties(shmem_variables_${way} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(shmem_variables_${way} PRIVATE ${ARGV1})
    target_link_options(shmem_variables_${way} PRIVATE ${ARGN})
endfunction()
add_variables_subject(pie -fPIE -pie)
add_variables_subject(fixed -fno-PIE -no-pie)
add_variables_subject(sanitized -fsanitize=address)

yasmin_add_scenarios(one_host.bats across_hosts.bats)
