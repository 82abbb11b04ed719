#!/usr/bin/env bats
# Finding the way between hosts, and refusing outsiders.

load ../support/scenario
load links

setup_file() { cluster_up 2 --rails 2; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }
teardown() {
    ((EUID == 0)) || return 0
    for host in node1 node2; do
        as_root --on $host sh -c 'nft flush ruleset; ip link del docker0; ip link del virbr0' 2>/dev/null || true
    done
    abandon_job
}

check_job() {
    run -0 as_user yrun "$@" -H node1:2,node2 traffic 2
    [[ $output == "all 2 rounds were right" ]]
}

add_bridge() { as_root --on "$1" sh -c "ip link add $2 type bridge && ip address add $3 dev $2 && ip link set $2 up"; }

@test "each host's name resolves to 127.0.1.1 on that host" {
    for host in node1 node2; do
        { echo "127.0.1.1 $host" && grep -v " $host$" "$TESTBED_DIR/etc/hosts"; } >hosts-$host
        as_root --on $host mount --bind "$PWD/hosts-$host" /etc/hosts
        [[ $(as_user --on $host getent hosts $host) == 127.0.1.1* ]]
    done
    check_job
    run -0 as_user --on node1 yrun -H node1,node2 traffic 2
    for host in node1 node2; do as_root --on $host umount /etc/hosts; done
}

@test "every host has a bridge with the same address, and one that leads nowhere" {
    for number in 1 2; do
        add_bridge node$number docker0 10.77.8.1/24
        add_bridge node$number virbr0 10.77.9.$number/24
    done
    check_job
}

@test "hosts with no path between them are named" {
    for number in 1 2; do add_bridge node$number docker0 10.77.8.1/24; done
    run -1 as_user yrun -x YASMIN_INTERFACES=docker0 -x YASMIN_LINK_TIMEOUT=2s -H node1,node2 traffic 1
    [[ $output =~ node1\ cannot\ reach\ .*node2|node2\ cannot\ reach\ .*node1 ]]
}

@test "IPv6 carries a job where IPv4 does not get through" {
    for number in 1 2; do
        as_root --on node$number ip address replace fd77::$number/64 dev eth1 nodad
        filter node$number "iif != lo meta nfproto ipv4 drop"
    done
    check_job
}

@test "a job keeps to YASMIN_PORTS behind a firewall" {
    for host in node1 node2; do
        filter $host "tcp flags == syn tcp dport != 20000-20002 drop"
    done
    check_job -x YASMIN_PORTS=20000-20002
    check_job -x YASMIN_PORTS=20000-20002 # the first job's sockets may still be closing
}

@test "settings that cannot work are refused with the cause" {
    run -1 as_user yrun -x YASMIN_PORTS=20000-20001 -H node1:2,node2 traffic 1
    [[ $output == *"YASMIN_PORTS: no port from 20000 to 20001 is free"* ]]
    run -1 as_user yrun -x YASMIN_PORTS=high -H node1,node2 traffic 1
    [[ $output == *'YASMIN_PORTS: "high" is not a range of ports'* ]]
    run -1 as_user yrun -x YASMIN_INTERFACES=eth7 -H node1,node2 traffic 1
    [[ $output == *'YASMIN_INTERFACES: none of "eth7" is up'* ]]
}

@test "outsiders who connect to a rank or a server, or send rubbish, are refused" {
    start_job yrun -x YASMIN_PORTS=20000-20001 -H node1,node2 traffic stop
    # shellcheck disable=SC2016
    as_user bash -ec '
        for port in 20000 20001; do
            : >/dev/tcp/node2/$port
            printf "GET / HTTP/1.0\r\n\r\n" >/dev/tcp/node2/$port
            exec {line}<>/dev/tcp/node2/$port
            yes | head -c 100000 >&$line || true
            cat <&$line >/dev/null || true # returns when the other side hangs up
            for ((i = 0; i < 200; i++)); do exec {line}<>/dev/tcp/node2/$port; first=${first:-$line}; done
            cat <&$first || true # the oldest silent client makes room
            first=
        done' 2>/dev/null
    await_rounds 3
    finish_job
    [[ ! -s err ]]
}

@test "links do not use up a low limit on descriptors" {
    run -0 as_user yrun -H node1:6,node2:6 sh -c 'ulimit -Sn 24; exec traffic 1'
}
