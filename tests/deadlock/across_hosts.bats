#!/usr/bin/env bats
# Deadlocks and mistakes with locks across hosts, as an ordinary user.

load ../support/scenario
load checks

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "a deadlock is named, with stack traces" { check_deadlocks_are_named as_user yrun -H 'node[1-3]'; }
@test "so is one among threads" { check_deadlocks_of_threads_are_named as_user yrun -H node1,node2:2; }
@test "so is one of PARMACS" { check_parmacs_deadlocks_are_named as_user yrun -H 'node[1-3]'; }
@test "a long wait is no deadlock" { check_long_waits_are_left_alone as_user yrun -H node1:2,node2; }
@test "another rank's lock, and one in private memory" { check_misuse_is_named as_user yrun -H node1,node2:2; }

@test "the threads of libfabric and of the mprotect back end are not the program's" {
    end_with 1 deadlocking as_user env YASMIN_TRANSPORT=ofi FI_PROVIDER=tcp YASMIN_PAGE_ACCESS=mprotect \
        yrun -H 'node[1-3]' <<<"missing_put $NAMED|*"
}

@test "a wait for a stalled link is no deadlock, even if the detector's own messages get through" {
    end_with 0 waiting as_user yrun -H 'node[1-3]' <<<$'put_is_held_up !(*deadlock*)\ntoken_is_held_up !(*deadlock*)' &
    eventually test -e put-ready -a -e token-ready
    local address
    address=$(as_root getent hosts node3 | cut -d ' ' -f 1)
    as_root --on node2 ip neighbour replace "$address" lladdr 02:00:00:00:00:99 dev eth0
    touch cut
    sleep 2.5 # longer than it takes to find a deadlock
    as_root --on node2 ip neighbour delete "$address" dev eth0
    wait $!
}
