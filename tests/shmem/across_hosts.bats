#!/usr/bin/env bats
# OpenSHMEM with uneven counts on several hosts, as an ordinary user.

load ../support/scenario
load checks

setup_file() { cluster_up 4; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

spread() { as_user yrun -x YASMIN_MEMORY=256M -H node1:2,node2,node3:2 "$@"; }
pair() { as_user yrun -H node1:2,node2 "$@"; }

@test "puts, gets, atomics, waits, locks and contexts" { spread bash -c 'ulimit -n 1024; exec shmem_reaching'; }
@test "the heap, teams and collectives" { spread shmem_teaming; }
@test "collectives with one PE on each of four hosts" { as_user yrun -H 'node[1-4]' shmem_teaming exchanges; }
@test "global variables, however the program is built" { check_variables pair; }
@test "a mistake stops the job with a message that names the call" { check_mistakes pair; }
@test "shmem_global_exit ends PEs that wait in a barrier or for a lock" { check_global_exit spread; }
@test "threads that leave their contexts behind" { spread shmem_stopping contexts; }

@test "the example's small atomics cross the network, many to a packet" {
    counter() { as_user --on node2 cat "/sys/class/net/eth0/statistics/$1"; }
    local bytes packets
    bytes=$(counter rx_bytes) packets=$(counter rx_packets)
    run -0 as_user yrun -H node1,node2 histogram
    [[ ${lines[-1]} == "200000 throws by 2 PEs" ]]
    (($(counter rx_bytes) - bytes > 8 * 45000))
    (($(counter rx_packets) - packets < 45000 / 2))
}
