#!/usr/bin/env bats
# Ranks and servers that are interrupted at any point: by a handler, a stop, a cancellation or a kill.

load ../support/scenario

UNEVEN=node1:2,node2,node3

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# With no polling, a lock call spends its time in the lock's queue.
@test "a timer's handler touches shared memory while ranks use locks" { YASMIN_SPIN=0 as_user yrun -H $UNEVEN handling_timer locks; }
@test "a timer's handler touches shared memory while ranks use the heap" { as_user yrun -H $UNEVEN handling_timer heap; }

@test "a rank that is stopped in a lock call keeps no page or other lock from its host" { YASMIN_SPIN=0 as_user yrun -H $UNEVEN stalling rank_in_lock; }
@test "a rank that is stopped in the allocator keeps no page or lock from its host" { as_user yrun -H $UNEVEN stalling rank_in_allocator; }

@test "timed locks return while their home's server is stopped" { as_user yrun -H node1,node2 stalling server_and_timed_locks; }
@test "timed waits return while their home's server is stopped" { as_user yrun -H node1,node2 stalling server_and_timed_waits; }

@test "locks, the heap and copies are no cancellation points" {
    as_user yrun -H $UNEVEN cancelling locks heap copies
    YASMIN_PAGE_ACCESS=mprotect as_user yrun -H $UNEVEN cancelling locks heap copies
}

@test "a cancelled wait on a condition variable takes the mutex before it cleans up" {
    as_user yrun -H node1:2 cancelling condition
    as_user yrun -H $UNEVEN cancelling condition
    YASMIN_SPIN=0 as_user yrun -H node1:2,node2:2 cancelling waking
}

# yrun waits for a server until the grace period is over, which here is longer than the test may take.
@test "a rank that is killed in sci_init leaves no server behind" {
    for hosts in node1,node2 node1:2; do
        run -130 as_user yrun --grace $((2 * LIMIT)) -H $hosts dying_in_init
        [[ $output == *SIGINT* && $output != *failed:* ]]
    done
}
