foreach(example all_to_all histogram primes primes_slow ring ring_spin ripples)
    yasmin_add_program(${example} SOURCES ${example}.c USES Yasmin::yasmin m)
endforeach()

add_subdirectory(mpi)
yasmin_add_program(word_count SOURCES word_count.cpp USES Yasmin::yasmin)
