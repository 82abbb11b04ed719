#!/usr/bin/env bats
# Two hosts with two links between them. CUT_COUNT=100 and CUT_SEED=N make a longer or another run.

load ../support/scenario
load links

setup_file() { cluster_up 2 --rails 2; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }
teardown() {
    ((EUID == 0)) || return 0
    for host in node1 node2; do
        for rail in 0 1; do
            restore_link $host $rail
            as_root --on $host tc qdisc del dev eth$rail root 2>/dev/null || true
        done
    done
    abandon_job
}

limit_rate() {
    for host in node1 node2; do
        as_root --on $host tc qdisc add dev "eth$1" root tbf rate "$2" burst 64k latency 100ms
    done
}

# Runs a job, and sets $first and $second to the KiB that node1 sent over each link.
count_traffic() {
    first=$(sent node1 0) second=$(sent node1 1)
    run -0 as_user "$@"
    [[ $output == "all "*" rounds were right" ]]
    first=$((($(sent node1 0) - first) >> 10)) second=$((($(sent node1 1) - second) >> 10))
    echo "$first KiB over eth0, $second over eth1"
}

# More than the probes that measure a link. How evenly depends on the machine's load, and is left to the benchmark.
both_links_carried_data() { ((first > 2048 && second > 2048)); }

has_sent() { (($(sent node1 "$1") > $2)); }

@test "large transfers take both links" {
    limit_rate 0 200mbit
    limit_rate 1 200mbit
    count_traffic yrun -H node1,node2 traffic 20
    both_links_carried_data
}

@test "a stream of medium puts takes both links, and keeps to its fences" {
    limit_rate 0 200mbit
    limit_rate 1 200mbit
    count_traffic yrun -H node1,node2 traffic 60 streams
    both_links_carried_data
}

@test "a slow link gets little, though it comes first" {
    limit_rate 0 20mbit
    count_traffic yrun -H node1,node2 traffic 40
    ((first * 8 < second))
}

@test "YASMIN_INTERFACES keeps a job off the other links" {
    count_traffic yrun -x YASMIN_INTERFACES=eth1 -H node1,node2 traffic 10
    ((first < 200 && second > 20000))
}

@test "a link that is dead from the start is skipped with no warning" {
    cut_link silently node2 1
    count_traffic yrun -H node1,node2 traffic 10
}

@test "a link that dies costs one warning, and is used again when it is back" {
    start_job yrun -H node1:2,node2:2 traffic stop
    await_rounds 3
    cut_link silently node2 1
    await_rounds 3
    eventually test -s err
    await_rounds 3
    restore_link node2 1
    eventually has_sent 1 $(($(sent node1 1) + 4000000))
    finish_job
    [[ $(<err) == "yasmin: warning: the link between node1 (eth1) and node2 (eth1) has stopped answering" ]]
}

@test "the job fails over from the link that carries small traffic and yrun's own connection" {
    start_job yrun --host-timeout 5m -H node1,node2 traffic stop
    await_rounds 3
    cut_link cable node2 0
    await_rounds 5
    restore_link node2 0
    finish_job
}

@test "the only link may stall for a while" {
    start_job yrun -x YASMIN_INTERFACES=eth1 -H node1,node2 traffic stop
    cut_link silently node2 1
    sleep 1.5
    restore_link node2 1
    await_rounds 3
    finish_job
}

@test "a job waits for an interface that is down as it starts" { check_start_without_link interface; }

@test "nothing is lost or repeated through seeded cuts and 1% packet loss" {
    local count=${CUT_COUNT:-6} cut host rail
    RANDOM=${CUT_SEED:-1}
    LIMIT=$((LIMIT + 5 * count))
    start_job yrun -H node1:2,node2 traffic stop
    for ((cut = 0; cut < count; cut++)); do
        for host in node1 node2; do
            as_root --on $host nft flush ruleset
            filter $host "iif != lo numgen random mod 100 == 0 drop"
        done
        host=node$((1 + RANDOM % 2)) rail=$((RANDOM % 2))
        cut_link "${CUTS[cut % 4]}" $host $rail
        await_rounds $((1 + RANDOM % 2))
        sleep 0.$((RANDOM % 4))
        ((RANDOM % 8)) || sleep 1 # long enough for the link to be replaced
        restore_link $host $rail
    done
    await_rounds 1
    finish_job
}

@test "when the last path is gone, the job ends and names both hosts" {
    start_job yrun -x YASMIN_INTERFACES=eth1 -x YASMIN_LINK_TIMEOUT=2s -H node1,node2 traffic stop
    cut_link silently node2 1
    check_loss_is_named ""
}

@test "a host whose processes are stopped is not taken for lost" {
    # shellcheck disable=SC2016
    start_job yrun -x YASMIN_LINK_TIMEOUT=2s -H node1,node2 sh -c 'echo $$ >pid$YASMIN_RANK; exec traffic stop'
    local processes
    processes="$(<pid1) $(as_root --on node2 ss -Hltnp | sed -n 's/.*"yasmin-server",pid=\([0-9]*\).*/\1/p')"
    # shellcheck disable=SC2086
    kill -STOP $processes && sleep 3.5 && kill -CONT $processes
    await_rounds 3
    finish_job
    [[ ! -s err ]]
}
