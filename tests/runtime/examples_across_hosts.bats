#!/usr/bin/env bats
# The examples with uneven counts on three hosts, as an ordinary user.

load ../support/scenario
load examples

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() {
    enter_cluster
    printf '%s\n' node1:3 node2 node3:2 >hosts
}

bytes_received() { as_user --on "$1" cat /sys/class/net/eth0/statistics/rx_bytes; }

@test "all-to-all" { check_all_to_all 6 as_user yrun -f hosts; }
@test "rings" { check_rings 6 as_user yrun -f hosts; }
@test "the stencil gives what one rank gives" { check_ripples 6 as_user yrun -f hosts; }

@test "a program built with ycc sends its data over the network" {
    cp "$SOURCE_DIR/examples/all_to_all.c" .
    as_user ycc -O2 -o app all_to_all.c
    local before=(0 "$(bytes_received node1)" "$(bytes_received node2)" "$(bytes_received node3)")
    run -0 as_user yrun -f hosts ./app 1048576
    # Each rank has read a MiB from every rank of the other hosts.
    (($(bytes_received node1) - before[1] >= 3 * 3 * 1048576))
    (($(bytes_received node2) - before[2] >= 1 * 5 * 1048576))
    (($(bytes_received node3) - before[3] >= 2 * 4 * 1048576))
}
