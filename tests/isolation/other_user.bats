#!/usr/bin/env bats
# A second ordinary user of the test hosts gets nothing from the first one's jobs, and cannot disturb them.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; bats's $stderr

load ../support/scenario

setup_file() {
    cluster_up 2 --slurm
    ((EUID == 0)) || return 0
    echo 'other:x:4243:4243::/:/bin/sh' >>"$TESTBED_DIR/etc/passwd"
    echo 'other:x:4243:' >>"$TESTBED_DIR/etc/group"
}
teardown_file() { cluster_down; }

setup() {
    enter_cluster
    chmod a+rx .
    export PRIVATE=private-$RANDOM-$RANDOM-$RANDOM
}

teardown() {
    ((EUID == 0)) || return 0
    touch go stop
    as_user yasmin halt >/dev/null 2>&1 || true
}

as_other() { as_root --on "$1" setpriv --reuid other --regid other --clear-groups env -u PRIVATE "${@:2}"; }
neighbour() { as_other "$1" python3 - "${@:2}" <"$BATS_TEST_DIRNAME/neighbour.py"; }
in_hex() { od -An -v -tx1 | tr -d ' \n'; }

start_job() {
    as_user "$@" 3>&- &
    job=$!
}

end_job() {
    touch go stop
    wait "$job"
}

# The job's secret is the end of rank 0's introduction, which the launcher keeps in base 64.
secrets() {
    local record
    record=$(sed 's/.*value=\.\([^;]*\);.*/\1/' introduction)
    echo "secret=$(basenc -d --base64url <<<"$record==" 2>/dev/null | tail -c 32 | in_hex)"
    echo "record=$(printf %s "${record: -40}" | in_hex)"
    echo "variable=$(printf %s "$PRIVATE" | in_hex)"
    echo "memory=$(printf %s "$PRIVATE" | rev | in_hex)"
}

# check_nothing_leaks [NAME=HEX]: root shows that the search would find all of it.
check_nothing_leaks() {
    eventually test -e introduction
    local needles host
    mapfile -t needles < <(secrets)
    run -0 as_root --on node1 python3 - search "${needles[@]}" "$@" <"$BATS_TEST_DIRNAME/neighbour.py"
    [[ $output == "${1:+${1%=*} }memory record secret variable" ]]
    for host in head node1 node2; do
        run -0 neighbour $host search "${needles[@]}" "$@"
        [[ -z $output ]]
    done
}

@test "ps, /proc and the hosts' files give away no secret, variable or memory" {
    start_job yrun --stage -H node1,node2 keeper_of_secrets
    check_nothing_leaks
    run ! as_other node1 sh -c 'ls /tmp/*/'
    [[ $output == *"Permission denied"* ]]
    end_job
}

@test "nor do they under Slurm, where the agents have a secret too" {
    start_job salloc --quiet -N 2 yrun sh -c '(umask 077 && tr "\0" "\n" </proc/$PPID/environ >agent.$YASMIN_RANK)
        exec keeper_of_secrets'
    eventually test -e introduction
    check_nothing_leaks "agents=$(sed -n 's/^YASMIN_CALL_BACK_SECRET=//p' agent.0 | tr -d '\n' | in_hex)"
    end_job
}

@test "every socket and port of a running job hangs up, having sent at most a challenge" {
    as_user yasmin boot -H node1,node2
    start_job yrun --booted keeper_of_secrets
    eventually test -e introduction
    run -0 --separate-stderr neighbour head knock
    [[ $output == "hub:0 job:0" ]]
    run -0 --separate-stderr neighbour node1 knock
    [[ $output == "crash:0 pmix:0 port:0 port:48" ]]

    run ! as_other head yasmin stacks
    [[ $output != *keeper_of_secrets* ]]
    run ! as_other head yrun --booted true
    as_other head yasmin halt || true
    run -0 as_user yasmin stacks
    [[ $output == *keeper_of_secrets* ]]
    as_user yasmin status
    end_job
}

has_listening_rank() { as_user --on node1 grep -q @yasmin-server /proc/net/unix; }

@test "a server hands no memory to a caller who gets in before the ranks" {
    start_job yrun -H node1:2 sh -c 'until [ $YASMIN_RANK = 0 -o -e go ]; do sleep 0.05; done; exec keeper_of_secrets'
    eventually has_listening_rank
    neighbour node1 knock >answers 2>progress 3>&- &
    eventually test -s progress
    touch go
    wait $!
    [[ $(<answers) == "crash:0 pmix:0 server:0" ]]
    end_job
}

@test "the port on which Slurm's agents call back gives only a nonce" {
    mkdir slow
    printf '#!/bin/sh\ntouch held\nuntil [ -e go ]; do sleep 0.05; done\nexec /usr/bin/srun "$@"\n' >slow/srun
    chmod -R a+rx slow
    PATH=$PWD/slow:$PATH YASMIN_PORTS=20001 start_job salloc --quiet -N 2 yrun -x YASMIN_PORTS= keeper_of_secrets
    eventually test -e held
    run -0 --separate-stderr neighbour head knock 20001
    [[ $output == "job:0 port:16" ]]
    end_job
}

@test "an agent that calls a port which someone else has taken tells no secret, and takes no orders" {
    neighbour node1 pose 20000 >heard 3>&- &
    eventually test -s heard
    run ! as_user --on node1 env YASMIN_CALL_BACK=127.0.0.1,20000,node1,@PRIVATE yrun --agent
    wait $!
    [[ $output == *"got no answer from yrun"* && $(<heard) == *"node1 "* && $(<heard) != *private* ]]
}

@test "someone who takes the name of the multiplexer holds up no job" {
    neighbour head squat "yasmin-hub-$(as_user id -u)" >progress 3>&- &
    eventually test -s progress
    as_user yrun -H node1 true
    run -125 as_user yasmin boot -H node1
    touch stop
    wait $!
}
