#!/usr/bin/env bats
# Hosts that differ: in their folders, devices and networks, and in what their kernels allow.

load ../support/scenario
load checks

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }
split() { as_user yrun -H node1:2,node2,node3 splitting "$@"; }

EVERYONE="0,1,2,3 0,1,2,3 0,1,2,3 0,1,2,3"
BY_HOST="0,1 0,1 2 3"

@test "shared memory groups a host's ranks" { [[ $(split shared) == "$BY_HOST" ]]; }

@test "a global folder gives everyone, a host's own its ranks, and a missing or read-only one nobody" {
    [[ $(split path .) == "$EVERYONE" && -z $(ls -A) ]]
    [[ $(split path /dev/shm) == "$BY_HOST" ]]
    as_user --on node2 mkdir /dev/shm/only-here
    [[ $(split path /dev/shm/only-here) == "- - 2 -" ]]
    [[ $(split path /usr) == "- - - -" ]]
}

@test "a private mount gives one rank" {
    mkdir scratch
    run -0 as_root --on node1 yrun -n 2 splitting path scratch : -n 1 \
        unshare -m sh -c 'mount -t tmpfs tmpfs scratch && exec splitting path scratch'
    [[ $output == "0,1 0,1 2" ]]
}

@test "a device belongs to its host" {
    [[ $(split device eth0) == "$BY_HOST" && $(split device /dev/null) == "$BY_HOST" ]]
}

@test "subnets are told apart, and a bridge that every host has is none" {
    for host in node1 node2 node3; do
        as_root --on $host sh -c 'ip link add docker0 up type bridge && ip address add 172.17.0.1/16 dev docker0'
    done
    [[ $(split locale subnet) == "$EVERYONE" ]]
    as_root --on node3 sh -c 'ip address add 10.77.0.3/16 dev eth0 && ip address del 10.77.0.3/24 dev eth0'
    [[ $(split locale subnet) == "0,1,2 0,1,2 0,1,2 3" ]]
}

@test "where userfaultfd is forbidden, programs run all the same" {
    check_signals as_user yrun -H node1,node2 without_userfaultfd
    as_user yrun -H node1,node2 without_userfaultfd calling unwrapped contested children
}

@test "ranks with and without userfaultfd share a host" {
    # shellcheck disable=SC2016 # each rank expands it
    as_user yrun -H node1:2,node2:2 sh -c '[ $YASMIN_LOCAL_RANK = 0 ] || set without_userfaultfd "$@"; exec "$@"' - locking
}

@test "ranks in containers of their own have the same thread ids" {
    # A host's first rank stays outside, since its container would end the host's server with it.
    # shellcheck disable=SC2016 # each rank expands it
    as_user yrun -H node1:3,node2:3 sh -c '[ $YASMIN_LOCAL_RANK = 0 ] || set -- unshare -cpf "$@"; exec "$@"' - calling contested
}

@test "a rank that is killed with a latch does not leave its host hanging" {
    run -137 as_user yrun --keep-going --grace 1s -H node1,node2:2 jamming
    [[ $output == *"yasmin: rank 2 on node2 has died"* ]]
}

@test "asking for a userfaultfd that is forbidden is an error" {
    YASMIN_PAGE_ACCESS=userfaultfd run ! as_user yrun -H node1,node2 without_userfaultfd calling unwrapped
    [[ $output == *"YASMIN_PAGE_ACCESS asks for userfaultfd, which cannot be used here: Operation not permitted"* ]]
}

@test "with mprotect, the server does not wait for a helper thread that a debugger has stopped" {
    YASMIN_PAGE_ACCESS=mprotect as_user yrun -H node1:2,node2 stopped_thread helper
}

@test "nor for a thread that is stopped as it gains a page, which then gives the rank no stale rights" {
    YASMIN_PAGE_ACCESS=mprotect as_user yrun -H node1:2,node2 stopped_thread granting
}

@test "nor for a rank that is stopped as it starts a thread" {
    [[ ! -v TSAN_OPTIONS ]] || skip "under ThreadSanitizer the server waits for that"
    YASMIN_PAGE_ACCESS=mprotect as_user yrun -H node1:2,node2 stopped_thread starting
}
