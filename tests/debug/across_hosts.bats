#!/usr/bin/env bats
# Backtraces, stacks and gdb across test hosts, as an ordinary user. node1 is the way to node2.
# shellcheck disable=SC2016,SC2154

load debug

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }

setup() {
    enter_cluster
    export YASMIN_FANOUT=2
}

teardown() { end_job; }

# as_user_on_terminal LINE
as_user_on_terminal() {
    echo "$1" >line
    gdb_on_terminal "exec $TESTBED run script -qefc 'sh line' /dev/null"
}

pane() { as_user tmux -L yasmin capture-pane -p -J -S - -t ":.$1"; }
pane_has() { pane "$1" | grep -qF -- "$2"; }

@test "a crash behind a relay gives its backtrace, also from an agent that was copied there" {
    for way in --via=auto --stage; do
        run -139 as_user yrun $way -H 'node[1-3]' crashing store 1
        [[ $output == "yrun: rank 1 on node2 was killed by SIGSEGV"*"$(place_of crashing.c 'bad store')"* ]]
    done
}

@test "yasmin stacks merges all hosts, and finds the job or lists the choices" {
    run -125 as_user yasmin stacks
    [[ $output == "yasmin: you have no job whose yrun runs on this host" ]]
    in_background as_user yrun -H node1:2,node2:2,node3 hanging lock
    eventually stacks_show "$DEADLOCK" as_user yasmin stacks
    [[ $(<stacks) == *"which rank 1 on node1 holds" ]]
    run -125 as_user yrun -n 1 yasmin stacks
    [[ $output == *"several jobs"*"yrun -H node1:2"* ]]
    touch go
    await_job
    ((status == 0))
}

@test "yasmin stacks does not wait for hosts that are still being reached" {
    for hosts in node1 node1,node2; do
        in_background as_user sh -c 'echo $$ >pid; exec "$@"' - yrun -H $hosts --via ssh --ssh-option 'ProxyCommand=sleep 50' true
        eventually stacks_show "*not started: *" as_user yasmin stacks
        kill "$(<pid)"
        await_job
    done
}

# check_gdb PAGE_ACCESS
check_gdb() {
    as_user_on_terminal "YASMIN_PAGE_ACCESS=$1 YASMIN_LINK_TIMEOUT=2s \
        yrun -H node1,node2 --host-timeout 2s --gdb 1 hanging bad-faults; echo status \$?"
    screen_shows "Temporary breakpoint"
    type_keys 'break after_faults\ncontinue\n'
    screen_shows "8192) at"
    sleep 3 # longer than a silent host is put up with
    type_keys 'continue\n'
    screen_shows "(signal SIGSEGV)"
    screen_shows ":$(place_of hanging.c 'bad store' | cut -d : -f 2)"
    type_keys 'continue\n'
    screen_shows "rank 1 on node2 was killed by SIGSEGV"
    screen_shows "status 139"
}

@test "gdb on another host stops for a breakpoint and a bad access, and for no page fault" {
    check_gdb userfaultfd
}

@test "the same where page faults are signals" {
    check_gdb mprotect
}

@test "a rank at a breakpoint gives up its pages, and gdb does not stop for that" {
    as_user_on_terminal 'YASMIN_PAGE_ACCESS=mprotect yrun -H node1,node2 --gdb 1 hanging overwriting; echo status $?'
    screen_shows "Temporary breakpoint"
    type_keys 'tbreak after_faults\ncontinue\n'
    screen_shows "=0) at"
    touch go
    screen_shows "rank 0 then has 7"
    type_keys 'continue\n'
    screen_shows "rank 1 then has 7"
    screen_shows "status 0"
}

@test "under gdb a deadlock is named, and the job stays to be looked at" {
    as_user_on_terminal 'yrun -H node1,node2 --gdb 1 hanging shmem; echo status $?'
    screen_shows "Temporary breakpoint"
    type_keys 'continue\n'
    screen_shows "rank 1 waits in shmem_barrier_all, which rank 0 has not reached"
    screen_shows "stack traces"
    type_keys '\003'
    screen_shows "received signal SIGINT"
    run ! grep -F "ending the job" screen
}

@test "several gdbs get a tmux pane each, and the job's output stays on the terminal" {
    as_user_on_terminal 'yrun -H "node[1-3]" --gdb 0,2 hanging faults; echo status $?'
    eventually pane_has 1 "Temporary breakpoint"
    eventually pane_has 2 "Temporary breakpoint"
    type_keys 'shell echo on $(hostname)\ncontinue\n'
    eventually pane_has 2 "on node3"
    as_user tmux -L yasmin send-keys -t :.1 'break after_faults' Enter continue Enter
    eventually pane_has 0 "rank 2 has 8192"
    as_user tmux -L yasmin send-keys -t :.1 continue Enter
    screen_shows "status 0"
    (($(tail -n 5 screen | grep -c 'has 8192') == 3))
}
