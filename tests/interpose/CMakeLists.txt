foreach(subject calling closed_streams handling interfering splitting stopped_thread)
    yasmin_add_program(${subject} SOURCES ${subject}.c USES Yasmin::yasmin Threads::Threads)
endforeach()
yasmin_add_program(grouping_interrupted SOURCES ../runtime/grouping.c signal_timer.c USES Yasmin::yasmin Threads::Threads)
yasmin_add_program(jamming SOURCES jamming.cpp USES Yasmin::yasmin yasmin_base)
yasmin_add_program(owning SOURCES owning.cpp USES Yasmin::yasmin)
target_compile_options(owning PRIVATE -O0)

yasmin_add_program(calling_fortified SOURCES calling.c USES Yasmin::yasmin Threads::Threads)
target_compile_options(calling_fortified PRIVATE -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -D_FILE_OFFSET_BITS=64)

foreach(subject calling handling)
    yasmin_add_program(${subject}_sanitized SOURCES ${subject}.c USES Yasmin::yasmin Threads::Threads)
    target_compile_options(${subject}_sanitized PRIVATE -O0 -fsanitize=address)
    target_link_options(${subject}_sanitized PRIVATE -fsanitize=address)
endforeach()

yasmin_add_scenarios(one_host.bats across_hosts.bats unlike_hosts.bats closed_streams.bats)
yasmin_add_scenarios(across_hosts.bats ../runtime/across_hosts.bats ../release/across_hosts.bats
    AS mprotect WITH YASMIN_PAGE_ACCESS=mprotect)
