#!/usr/bin/env bats
# Booted hosts.
# shellcheck disable=SC2016,SC2154

load launch

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

teardown() {
    end_job
    ((EUID != 0)) || as_user yasmin halt
}

logins() { cat "$TESTBED_DIR"/hosts/node*/sshd.log | grep -c Accepted; }

# running_on HOST NAME: the ids of the live processes whose name matches.
running_on() { pgrep --ns "$(<"$TESTBED_DIR/hosts/$1/pid")" --nslist net -r R,S,D "$2"; }
nothing_runs() { ! running_on head ^yasmin- && ! running_on node1 ^yasmin- && ! running_on node2 ^yasmin-; }
all_up() { as_user yasmin status >/dev/null; }

@test "boot, status and halt" {
    printf 'node1:2\nnode2\nhead\n' >hosts
    run -0 as_user yasmin boot hosts
    [[ -z $output ]]
    run -0 as_user yasmin status
    [[ $(xargs <<<"${lines[*]:1:3}") == "node1 2 up node2 1 up head 1 up (this host)" ]]
    as_user yasmin halt
    eventually nothing_runs
    run -1 as_user yasmin status
    run -125 as_user yrun --booted true
    [[ $output == "yrun: no hosts are booted"* ]]
}

@test "jobs use booted agents by default, with no login, and --booted takes the hosts and their slots" {
    as_user yasmin boot -H node1:2,node2
    before=$(logins)
    [[ $(as_user yrun -H node2 hostname) == node2 ]]
    [[ $(as_user yrun --booted hostname | sort | xargs) == "node1 node1 node2" ]]
    [[ $(logins) == "$before" ]]
}

@test "booting never changes which hosts a job gets" {
    as_user yasmin boot -H node1
    [[ $(as_user yrun -n 1 hostname) == head ]]
    [[ $(as_user yrun -H node1,node3 hostname | sort | xargs) == "node1 node3" ]]
}

@test "several jobs run at once, each with its caller's environment and directory" {
    AT_BOOT=leak as_user yasmin boot -H node1,node2
    as_user mkdir a b
    script='touch here; until [ -e ../a/here ] && [ -e ../b/here ]; do sleep 0.02; done; echo $WORD$AT_BOOT $(pwd)'
    before=$(logins)
    (cd a && WORD=one as_user yrun --booted sh -c "$script" >out) &
    (cd b && WORD=two as_user yrun --booted sh -c "$script" >out)
    wait $!
    [[ $(uniq a/out) == "one $PWD/a" && $(uniq b/out) == "two $PWD/b" && $(logins) == "$before" ]]
}

@test "input and output flow through the multiplexer, whole" {
    as_user yasmin boot -H node1,node2
    as_user yrun --booted -n 4 -l launch_subject lines 100000 | launch_subject check-lines 4 100000
    [[ $(seq 500000 | as_user yrun -H node2 cksum) == "$(seq 500000 | cksum)" ]]
}

@test "kill -9 of yrun, of a persistent agent or of the multiplexer leaves no process" {
    for victim in yrun agent multiplexer; do
        as_user yasmin boot -H node1,node2
        rm -rf pids
        in_background "$TESTBED" run yrun --booted sh -c "$FAMILY; wait"
        families_started 2
        case $victim in
        yrun) kill -KILL "$job" ;;
        agent) kill -KILL "$(running_on node2 ^yasmin-persist)" ;;
        multiplexer) kill -KILL "$(running_on head ^yasmin-mux)" ;;
        esac
        await_job
        [[ $victim == yrun || $status == 125 ]]
        eventually each_process is_gone
    done
    eventually nothing_runs
}

@test "a dead agent fails no job, and is replaced" {
    as_user yasmin boot -H node1,node2
    kill -KILL "$(running_on node1 ^yasmin-persist)"
    [[ $(as_user yrun --booted hostname | sort | xargs) == "node1 node2" ]]
    eventually all_up
    running_on node1 ^yasmin-persist
}

@test "agents of another build are replaced, and their jobs run on" {
    as_user yasmin boot -H node1
    old=$(running_on node1 ^yasmin-persist)
    in_background "$TESTBED" run yrun --booted sh -c 'echo up >up; until [ -e go ]; do sleep 0.05; done'
    eventually has_files 1 up
    cp "$TREE/bin/yrun" "$TREE/bin/new" && mv "$TREE/bin/new" "$TREE/bin/yrun"
    [[ $(as_user yrun --booted hostname) == node1 ]]
    touch go
    await_job
    ((status == 0))
    eventually is_gone "$old"
    eventually all_up
    running_on node1 ^yasmin-persist
}

@test "a host that cannot be booted is named, and the others are booted" {
    run -125 as_user yasmin boot -H node1,nowhere
    [[ $output == "yasmin: cannot reach nowhere: "* ]]
    [[ $(as_user yrun --booted hostname) == node1 ]]
}

@test "only the owner can use the agents" {
    as_user yasmin boot -H node1
    run -1 as_root yasmin status
    run -0 as_user mux_query "$(as_user id -u)"
    run -1 as_root mux_query "$(as_user id -u)"
}

@test "idle agents leave" {
    as_user yasmin boot -H node1 --idle 1s
    eventually nothing_runs
}

@test "a boot's ssh options replace the last one's, so jobs that have them too need no login" {
    as_user yasmin boot -H node1 --ssh-option ConnectTimeout=20
    run -125 as_user yasmin boot -H node2 --ssh-option User=nobody-at-all
    as_user yasmin boot -H node2 --ssh-option ConnectTimeout=20
    before=$(logins)
    as_user yrun -H node1,node2 --ssh-option ConnectTimeout=20 true
    [[ $(logins) == "$before" ]]
    run -125 as_user yasmin boot -H node1 --ssh-option Port
    [[ $output == 'yasmin: --ssh-option: "Port" is not KEY=VALUE' ]]
}
