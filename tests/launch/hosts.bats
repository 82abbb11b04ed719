#!/usr/bin/env bats
# Jobs across test hosts. With a fanout of 2, node1 is the way to node2, and node3 to node4.
# shellcheck disable=SC2016,SC2154

load launch

setup_file() { cluster_up 4; }
teardown_file() { cluster_down; }

setup() {
    enter_cluster
    export YASMIN_FANOUT=2
    ALL='node[1-4]'
}

teardown() { end_job; }

@test "ranks run on their hosts, and a relay logs in to the hosts behind it" {
    run -0 as_user yrun -H "$ALL:2" -l hostname
    [[ $(sort <<<"$output" | xargs) == "[0] node1 [1] node1 [2] node2 [3] node2 [4] node3 [5] node3 [6] node4 [7] node4" ]]
    grep Accepted "$TESTBED_DIR/hosts/node2/sshd.log" | tail -1 | grep 'from 10.77.0.1 '
}

@test "the parent logs in where a relay cannot" {
    as_root --on node3 ip route add prohibit 10.77.0.4
    run as_user yrun -H "$ALL" hostname
    as_root --on node3 ip route del prohibit 10.77.0.4
    [[ $status == 0 && $(sort <<<"$output" | xargs) == "node1 node2 node3 node4" ]]
}

@test "if one host cannot be reached, it is named and no rank starts" {
    run -125 as_user yrun -H 'node[1-3],nowhere' touch started
    [[ $output == "yrun: cannot reach nowhere: "* && ${#lines[@]} == 1 && ! -e started ]]
}

@test "a program or directory that one host lacks is named, and no rank starts" {
    for host in head node1 node2 node3; do
        as_user --on $host sh -c 'mkdir -p /tmp/some; cp /bin/touch /tmp/some/program'
    done
    run -127 as_user yrun -H "$ALL" /tmp/some/program started
    [[ $output == "yrun: node4: cannot run /tmp/some/program: No such file or directory" ]]
    run -125 as_user yrun -H "$ALL" --wdir /tmp/some touch "$PWD/started"
    [[ $output == "yrun: node4: cannot enter the working directory /tmp/some: No such file or directory" ]]
    [[ ! -e started ]]
}

@test "arguments, variables, directory, limits and umask reach every host" {
    run -0 as_user bash -c 'ulimit -s unlimited; ulimit -Sn 777; umask 027; export ODD="a  \$b"
        yrun -H "$0" --merge sh -c "launch_subject stack 64 && printf \"<%s>\" \"\$@\" \"\$ODD\" \$(pwd) \$(umask) \$(ulimit -Sn)" \
        - "" "a  b" "\$HOME" "$1"' "$ALL" $'x\ny'
    [[ ${lines[1]} == "ranks 0-3 (4)" ]]
    [[ $output == *$'<><a  b><$HOME><x\ny><a  $b>'"<$PWD><0027><777>" ]]
}

@test "no line is torn or lost on its way through relays to a slow reader" {
    as_user yrun -H "$ALL:2" -l launch_subject lines 50000 | { sleep 1 && launch_subject check-lines 8 50000; }
}

@test "standard input reaches ranks behind a relay" {
    sum=$(seq 500000 | cksum)
    [[ $(seq 500000 | as_user yrun -H "$ALL" --stdin all cksum | uniq -c | xargs) == "4 $sum" ]]
    [[ $(seq 500000 | as_user yrun -H "$ALL" --stdin 3 -l cksum | sort | tail -1) == "[3] $sum" ]]
}

@test "a failure on one host ends every process on all" {
    run -3 as_user yrun -H "$ALL" sh -c "$FAMILY"'
        [ $YASMIN_RANK = 3 ] || wait
        until [ "$(cat pids/rank.* | wc -l)" = 4 ]; do sleep 0.02; done; exit 3'
    [[ $output == "yrun: rank 3 on node4 exited with status 3; ending the job" ]]
    each_process is_gone
}

@test "kill -9 of yrun leaves no process on any host" {
    STUBBORN=1 in_background "$TESTBED" run yrun -H "$ALL" sh -c "$FAMILY; wait"
    families_started 4
    kill -KILL "$job"
    eventually each_process is_gone
}

@test "kill -9 of an agent behind a relay names its host" {
    in_background "$TESTBED" run yrun -H "$ALL" sh -c "$FAMILY; wait"
    families_started 4
    kill -KILL "$(<agent.1)"
    await_job
    ((status == 125))
    [[ $(<err) == "yrun: lost node2: its agent was killed by SIGKILL; ending the job" ]]
    each_process is_gone
}

@test "kill -9 of a relay leaves no process behind it" {
    in_background "$TESTBED" run yrun -H "$ALL" sh -c "$FAMILY; wait"
    families_started 4
    reaper=$(ps -o ppid= -p "$(<agent.2)")
    kill -KILL "$(ps -o ppid= -p $((reaper)))"
    await_job
    ((status == 125))
    [[ $(<err) == "yrun: lost node3 and 1 host reached through it: "* ]]
    eventually each_process is_gone
}

@test "--keep-going outlasts a lost host, and --restarts tries it again" {
    script='[ $YASMIN_RANK$YASMIN_RESTART != 10 ] || kill -KILL $PPID; sleep 0.3; echo finished'
    run -125 as_user yrun -H node1,node2 --keep-going sh -c "$script"
    [[ $(grep -c finished <<<"$output") == 1 && $output == *"lost node2"* ]]
    run -0 as_user yrun -H node1,node2 --restarts 1 sh -c "$script"
    [[ $output == *$'(1 of 1)\nfinished\nfinished' ]]
}

@test "a slow launch shows its progress on a terminal, and nothing when piped" {
    echo '[ "$(hostname)" != node2 ] || sleep 2' >"$CLUSTER_HOME/.bashrc"
    as_user yrun -H node1,node2 true >piped 2>&1 &
    run as_user script -qec 'yrun -H node1,node2 true' /dev/null </dev/null
    wait $!
    rm "$CLUSTER_HOME/.bashrc"
    [[ $status == 0 && $output == *" of 2 hosts ready; waiting for node"*$'\r\e[K' && ! -s piped ]]
}

@test "--timeout names a host that the launch still waits for" {
    echo 'sleep 5' >"$CLUSTER_HOME/.bashrc"
    run as_user yrun -H node1,node2 --timeout 0.3 true
    rm "$CLUSTER_HOME/.bashrc"
    [[ $status == 124 && $output == "yrun: timed out after 0.3 s while waiting for node1 and 1 other"* ]]
}

@test "--host-timeout sets how long a host may be silent" {
    run -125 as_user yrun -H node1 --host-timeout 3s sh -c 'echo $PPID >agent; kill -STOP $PPID'
    kill -CONT "$(<agent)"
    [[ $output == "yrun: lost node1: no answer for 3 s" ]]
}

# One test, since each part needs the whole period of silence.
@test "a host that vanishes is named and ends its ranks; a suspended or stopped job is left alone" {
    paused=() top=$PWD
    for signal in TSTP STOP; do
        as_user mkdir $signal
        cd $signal
        in_background "$TESTBED" run yrun -H 'node[1-3]' sh -c 'echo up >up.$YASMIN_RANK
            until [ -e ../go ]; do sleep 0.2; done'
        eventually has_files 3 'up.*'
        kill -$signal "$job"
        eventually is_stopped "$job"
        paused+=("$job")
        cd "$top"
    done

    in_background "$TESTBED" run yrun -H node1,node4 sh -c "$FAMILY; wait"
    families_started 2
    as_root --on switch ip link set node4-0 down
    await_job
    eventually each_process is_gone
    as_root --on switch ip link set node4-0 up
    ((status == 125))
    [[ $(<err) == "yrun: lost node4: no answer for 16 s; ending the job" ]]

    sleep 2 # one more heartbeat
    touch go
    for job in "${paused[@]}"; do
        kill -CONT "$job"
        await_job
        ((status == 0))
    done
}

@test "launches with ranks and agents killed at random leave no hang, process or wrong status" {
    as_user bash -s 25 "$ALL" <"$SOURCE_DIR/tests/launch/soak"
}
