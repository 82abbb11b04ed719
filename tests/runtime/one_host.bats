#!/usr/bin/env bats
# The runtime on one host.

load ../support/scenario
load endings

export YASMIN_MEMORY=512M

@test "mutexes, reader/writer locks, condition variables and C11 atomics" { bounded yrun -n 5 locking; }
@test "groups and collectives, and calls that disagree" { bounded yrun -n 5 grouping; }
@test "layouts, copies and remote atomics" { bounded yrun -n 5 storing layouts copies atomics; }
@test "parts that meet at pages, and hints to prefetch" { bounded yrun -n 5 storing aligned hints; }
@test "a target that never calls the library still serves its memory" { bounded yrun -n 5 storing progress; }
@test "the heap grows, reuses and runs out; too large a segment fails on every rank" { bounded yrun -n 5 storing too_large small_blocks heap fork; }

@test "four times as many ranks as cores" { bounded yrun -n $((4 * $(nproc) > 24 ? 24 : 4 * $(nproc))) grouping; }

@test "a limit on the address space leaves room for the heap" {
    skip_if_sanitized "a sanitizer needs more address space"
    run -0 bounded sh -c 'ulimit -v 2000000; yrun -n 4 ring'
}

@test "the job's status is that of the rank that failed" { check_status_is_the_culprits bounded yrun -n 4; }
@test "a lost rank ends the others, whatever the launcher does" { check_lost_rank_is_named bounded yrun -n 4; }
@test "sci_abort ends all ranks with its status" { check_abort_ends_all bounded yrun -n 4; }
@test "finishing satisfies no other rank's barrier" { check_finishing_satisfies_no_barrier bounded yrun -n 4; }
@test "memory outlives its home's main" { check_memory_outlives_main bounded yrun -n 4; }
@test "a bad free is named" { check_bad_free_is_named bounded yrun -n 4; }
