#!/usr/bin/env bats
# yasmin doctor, on hosts that have one fault after another.
# shellcheck disable=SC2034,SC2154 # variables are shared with logins.bash and with bats

load logins

# finds PATTERN: a finding in the output matches, and has a cure.
finds() { grep -A 1 -e "^$1" <<<"$output" | grep -q '^    cure: '; }

@test "healthy hosts have no problem, and nothing is run" {
    run -0 as_user yasmin doctor -H 'head,node[1-3]' touch ran
    [[ ${lines[-1]} == "4 hosts checked: 0 problems, "* && ! -e ran ]]
    run -0 as_user yasmin doctor
    [[ ${lines[-1]} == "1 host checked: 0 problems, "* ]]
}

@test "every host's fault is told in one run" {
    echo "node[1-3]" >hosts
    echo nowhere >>hosts
    echo "node?,!node1 $HOST_KEY" >"$SSH/known_hosts"
    configure "Host node3" "ForwardAgent yes"
    outdate node2
    uninstall node3
    run -1 as_user yasmin doctor -f hosts
    finds "problem: node1: .*host key is unknown"
    finds "problem: node2: .*version 9"
    finds "problem: nowhere: .*not known"
    finds "warning: node3: .*no usable yrun"
    finds "warning: node3: .*ForwardAgent"
    [[ ${lines[-1]} == "4 hosts checked: 3 problems, "* ]]
}

@test "a missing directory, program or library is found, and equal findings are told once" {
    as_user --on node1 mkdir /tmp/work
    as_user --on node2 mkdir /tmp/work
    as_user --on node2 cp "$TREE/programs/staged_program" /tmp/work
    run -1 as_user yasmin doctor -H 'head,node[1-3]' --wdir /tmp/work ./staged_program
    finds "problem: head, node3: .*working directory /tmp/work"
    finds "problem: node1: cannot run /tmp/work/staged_program"
    finds "problem: node2: .*needs libstaged_library.so"
}

@test "low limits and too few CPUs are found" {
    echo "ulimit -n 100 -s 4096" >"$CLUSTER_HOME/.bashrc"
    run -1 as_user prlimit --stack=8388608 yasmin doctor -H node1:2000
    finds "problem: node1: 100 open files are too few for 2000 ranks"
    finds "warning: node1: .*stack.* 4096 KiB is below yours"
    finds "warning: node1: 2000 ranks would share"
}

@test "a firewall between two hosts is found, past an address that they all have" {
    for host in node1 node2; do
        as_root --on $host sh -ec 'ip link add docker0 up type bridge; ip address add 172.17.0.1/16 dev docker0'
        undo as_root --on $host ip link del docker0
    done
    run -0 as_user yasmin doctor -H 'node[1-3]'
    as_root --on node2 nft 'table ip wall { chain in { type filter hook input priority 0
        ip saddr 10.77.0.1 tcp dport != 20000-20003 tcp flags & (syn | ack) == syn reject with tcp reset; }; }'
    undo as_root --on node2 nft delete table ip wall
    run -1 as_user yasmin doctor -H 'node[1-3]'
    finds "problem: node1: no TCP connection to node2 (10.77.0.2: Connection refused"
    [[ ${lines[-1]} == *" 1 problem, "* ]]
    run -0 as_user yasmin doctor -x YASMIN_PORTS=20000-20003 -H 'node[1-3]'
    run -1 as_user yasmin doctor -x YASMIN_PORTS=20000-20003 -H node1:4,node2
    finds "problem: node1: YASMIN_PORTS is too narrow"
}

@test "an interface that was asked for and is missing is found" {
    run -1 as_user env YASMIN_INTERFACES=eth0,ib0 yasmin doctor -H node1,node2
    finds "problem: node1, node2: interface ib0 is missing"
}

@test "a forbidden userfaultfd is found" {
    run -0 as_user without_userfaultfd yasmin doctor -H head,node1
    finds "warning: head: userfaultfd is not available"
}

@test "yasmin lists its commands, and refuses others" {
    run -0 yasmin --help
    [[ $output == *doctor* ]]
    run -0 yasmin doctor --help
    [[ $output == "Usage: yasmin doctor"* ]]
    run -125 yasmin docter
    [[ $output == 'yasmin: "docter" is not a command'* ]]
}

@test "hosts' cores are counted for --ppn cores, as yrun does" {
    run -0 as_user yasmin doctor -H node1,node2 --ppn cores
    [[ ${lines[-1]} == "2 hosts checked: 0 problems, "* ]]
}
