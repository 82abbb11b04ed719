foreach(example all_to_all histogram primes primes_slow ring ring_spin ripples)
    yasmin_add_program(${example} SOURCES ${example}.c USES Yasmin::yasmin m)
endforeach()

add_subdirectory(mpi)
foreach(example bfs kmer_count word_count)
    yasmin_add_program(${example} SOURCES ${example}.cpp USES Yasmin::yasmin)
endforeach()
