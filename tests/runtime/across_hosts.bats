#!/usr/bin/env bats
# The runtime across hosts, as an ordinary user.

load ../support/scenario
load endings

export YASMIN_MEMORY=512M YASMIN_CACHE=4M
UNEVEN=node1:2,node2,node3:3

setup_file() { cluster_up 4; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "mutexes, reader/writer locks, condition variables and C11 atomics" { as_user yrun -H $UNEVEN locking; }
@test "groups and collectives, and calls that disagree" { as_user yrun -H $UNEVEN grouping; }
@test "layouts, copies and remote atomics" { as_user yrun -H $UNEVEN storing layouts copies atomics; }
@test "parts that meet at pages, and hints to prefetch" { as_user yrun -H $UNEVEN storing aligned hints; }
@test "a page that is written again costs no fault at its neighbours" { as_user yrun -H node1,node2 storing neighbours; }
@test "a rank may miss a page that its neighbour misses with a segment of another group" {
    as_user yrun -H node1:2,node2 storing foreign_group
}
@test "a target that never calls the library still serves its memory" { as_user yrun -H $UNEVEN storing progress; }
@test "the heap grows, reuses and runs out; too large a segment fails on every rank" { as_user yrun -H $UNEVEN storing too_large small_blocks heap fork; }
@test "ranks dealt to the hosts in turn" { as_user yrun -H 'node[1-3]:3' -n 7 --map-by node grouping; }
@test "a prefetched page that is then written elsewhere is read anew" { as_user yrun -H $UNEVEN storing prefetch; }
@test "a scan of six times the cache stays within it and loses nothing" { as_user yrun -H $UNEVEN storing eviction; }
@test "litmus tests and a random program, on 4 hosts of 2 ranks" { as_user yrun -H 'node[1-4]:2' ordering; }

@test "steps that share pages and change their rhythm read the right values" { as_user yrun -H $UNEVEN storing irregular_steps; }

@test "the edges of a stencil are replayed, unless that is switched off" {
    run -0 as_user env YASMIN_STATISTICS=on yrun -H node1,node2 storing regular_steps
    [[ $output =~ ([0-9]+)\ pages\ replayed ]]
    ((BASH_REMATCH[1] > 400))
    run -0 as_user env YASMIN_STATISTICS=on YASMIN_REPLAY=off YASMIN_GROUPING=off yrun -H node1,node2 storing regular_steps
    [[ $output == *" 0 misses grouped, 0 pages replayed"*" 0 misses grouped, 0 pages replayed"* ]]
}

@test "a lock for each record of a large array takes bounded memory, which is given back" {
    skip_if_sanitized "AddressSanitizer holds freed memory back"
    as_user yrun -H node1,node2 lock_memory
}

@test "a plain access to another host's explicit memory is named" {
    run -1 as_user yrun -H $UNEVEN ending strays
    [[ $output == *"rank 5 on node3 stored to 0x"*"SCI_EXPLICIT segment that rank 0 has on node1"* ]]
}

@test "the pages of a host whose only rank has died keep their contents" {
    run -137 as_user yrun -H 'node[1-3]' ending home_dies
    [[ $output == *"rank 0 "*SIGKILL* && $output != *failed:* ]]
}

@test "the job's status is that of the rank that failed" { check_status_is_the_culprits as_user yrun -H node1:2,node2,node3; }
@test "a lost rank ends the others, whatever the launcher does" { check_lost_rank_is_named as_user yrun -H node1:2,node2,node3; }
@test "sci_abort ends all ranks with its status" { check_abort_ends_all as_user yrun -H node1:2,node2,node3; }
@test "finishing satisfies no other rank's barrier" { check_finishing_satisfies_no_barrier as_user yrun -H node1:2,node2,node3; }
@test "memory outlives its home's main" { check_memory_outlives_main as_user yrun -H node1:2,node2,node3; }
@test "a bad free is named" { check_bad_free_is_named as_user yrun -H node1:2,node2,node3; }
