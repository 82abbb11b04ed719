#!/usr/bin/env bats
# Yasmin programs, backtraces and stack traces, with a container for each rank.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; variables set by bats

load ../debug/debug
load containers

# The programs are where the host has none.
MOVED=(--tmpfs /mnt --ro-bind "$TREE/programs" /mnt/programs --ro-bind "$TREE/lib" /mnt/lib)

@test "a job gives what it gives outside, on one host and on several" {
    as_user yrun -n 1 ripples >expected
    for hosts in node1:3 node1:2,node2:2; do
        as_user yrun -H $hosts "${AS_ROOT[@]}" ripples | cmp - expected
        as_user yrun -H $hosts "${ISOLATED[@]}" "$TREE/programs/ripples" | cmp - expected
    done
    as_user yrun -H node1:2,node2:2 -x YASMIN_PAGE_ACCESS=mprotect "${OWN_PIDS[@]}" ripples | cmp - expected
    run -7 as_user yrun -H node1:2,node2:2 "${ISOLATED[@]}" "$TREE/programs/ending" aborts
}

@test "a container with a network of its own is named as the cause" {
    run -1 as_user yrun -H node1:2 "${BWRAP[@]}" --unshare-all --clearenv "$TREE/programs/ring"
    [[ $output == *"a container must share its host's network"* && $output != *hello* ]]
}

@test "a backtrace is the program's, from a pid namespace and from files that only the container has" {
    for how in store thread; do
        run -139 as_user yrun -H node1 "${OWN_PIDS[@]}" "${MOVED[@]}" /mnt/programs/crashing $how
        [[ $output == *"(crashing, SIGSEGV"*"$(place_of crashing.c 'bad store')"*"$(place_of crashing.c 'call of store')"* ]]
    done
}

@test "so are stack traces, with who waits for whom" {
    as_user yrun -H node1:3,node2:2 "${OWN_PIDS[@]}" "${MOVED[@]}" /mnt/programs/hanging lock &
    eventually stacks_show "$DEADLOCK" as_user yasmin stacks
    touch go
    wait $!
}

@test "and those of a program that is neither MPI's nor Yasmin's" {
    as_user mkfifo pipe
    as_user yrun -H node1:2 "${OWN_PIDS[@]}" cat pipe &
    eventually stacks_show "ranks 0-1:* in cat*" as_user yasmin stacks
    as_user sh -c 'echo >pipe'
    wait $!
}
