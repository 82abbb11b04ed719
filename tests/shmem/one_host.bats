#!/usr/bin/env bats
# OpenSHMEM alone and on one host.

load ../support/scenario
load checks

export YASMIN_MEMORY=256M

@test "alone, a program is PE 0 of 1" {
    bounded shmem_reaching
    bounded shmem_teaming
    check_variables bounded
}

@test "puts, gets, atomics, waits, locks and contexts" { bounded yrun -n 3 shmem_reaching; }
@test "the heap, teams and collectives" { bounded yrun -n 5 shmem_teaming; }
@test "global variables, however the program is built" { check_variables bounded yrun -n 3; }
@test "a mistake stops the job with a message that names the call" { check_mistakes bounded yrun -n 3; }
@test "shmem_global_exit ends PEs that wait in a barrier or for a lock" { check_global_exit bounded yrun -n 3; }
@test "under MPICH's launcher" { bounded mpiexec.hydra -n 2 shmem_reaching sizes locks; }

@test "inside an MPI program, under yrun or the MPI's own launcher" {
    bounded yrun -n 2 shmem_beside-mpich
    bounded yrun -n 2 shmem_beside-openmpi
    bounded mpiexec.hydra -n 2 shmem_beside-mpich
    bounded mpirun.openmpi --allow-run-as-root --oversubscribe -n 2 shmem_beside-openmpi
}

@test "a profiler in a C++ program replaces the calls that it wants" {
    run -0 bounded yrun -n 2 shmem_profiled
    [[ $output == "Yasmin 1.5: 1 put of 5 at level 2" ]]
}

@test "the SHMEM_* variables" {
    SMA_VERSION=1 run -0 bounded yrun -n 2 shmem_profiled
    [[ ${lines[0]} == "Yasmin "*", OpenSHMEM 1.5" && ${#lines[@]} == 2 ]]
    SHMEM_INFO=1 run -0 bounded shmem_profiled
    [[ $output == *SHMEM_SYMMETRIC_SIZE* ]]
    SHMEM_DEBUG=1 SMA_SYMMETRIC_SIZE=1 SHMEM_SYMMETRIC_SIZE=.5Tk run -0 bounded shmem_profiled
    [[ $output == *"up to $((1 << 39)) bytes"* ]]
    SHMEM_SYMMETRIC_SIZE=lots run -1 bounded shmem_profiled
    [[ $output == *'shmem_init: SHMEM_SYMMETRIC_SIZE: "lots" is not a size'* ]]
}

@test "the library has every call that the headers declare, under both names" {
    declared=$(ycc -E -P -include pshmem.h -x c /dev/null | grep -oE '\b(p?sh[a-z0-9_]+|p?start_pes|p?_[a-z]+_pes?) ?\(' | tr -d ' (' | sort -u)
    exported=$(nm -D --defined-only --format=just-symbols "$TREE/lib/libyasmin.so" | sort -u)
    (($(wc -l <<<"$declared") > 3000))
    [[ -z $(comm -23 <(echo "$declared") <(echo "$exported")) ]]
}

@test "the headers suit strict C99, C11 and C++11, and a generic call refuses a wrong type" {
    cd "$BATS_TEST_TMPDIR"
    for standard in c99 c11; do ycc "-std=$standard" -pedantic -Wall -Wextra -Werror -fsyntax-only "$SOURCE_DIR/runtime/include/pshmem.h"; done
    yc++ -std=c++11 -Wall -Wextra -Werror -fsyntax-only "$SOURCE_DIR/tests/shmem/profiled.cpp"
    echo 'void f(short* s) { shmem_atomic_inc(SHMEM_CTX_DEFAULT, s, 0); }' >wrong.c
    run ! ycc -include shmem.h -fsyntax-only wrong.c
    [[ $output == *shmem_has_no_such_call_for_this_type* ]]
}

@test "the example" {
    cd "$BATS_TEST_TMPDIR"
    ycc -o histogram "$SOURCE_DIR/examples/histogram.c"
    run -0 bounded yrun -n 4 ./histogram
    [[ ${lines[-1]} == "400000 throws by 4 PEs" ]]
}
