#!/usr/bin/env bats
# Misuse ends a job with one message, unless the program asks for the error.

load ../support/scenario

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }

# Takes the command that launches 4 ranks, and reads lines of a mistake and a pattern for its message.
each_ends_job() {
    local mistake message
    while read -r mistake message; do
        run -1 "$@" misusing "$mistake" </dev/null
        # shellcheck disable=SC2053 # the message is a pattern
        [[ $output == *$message*"; ending the job"* ]]
        (($(grep -vc '^yrun: rank .* exited with status 1' <<<"$output") == 1))
        if [[ $output =~ yasmin:\ (rank\ [0-9]+\ on\ [^:]+): ]]; then
            [[ $output == *"yrun: ${BASH_REMATCH[1]} exited with status 1"* ]]
        fi
    done
}

check_mismatches() {
    each_ends_job "$@" <<'END'
calls ranks 0-2 called sci_barrier, rank 3 called sci_reduce(count=1, type=SCI_INT64, op=SCI_SUM); every member * same order
counts ranks 0-2 called sci_reduce(count=1), rank 3 called sci_reduce(count=2); every member * same arguments
types sci_reduce(type=SCI_UINT8), rank 3 called sci_reduce(type=SCI_BOOL)
roots rank 1 called sci_broadcast(root=1), rank 2 called sci_broadcast(root=2), 1 more rank called something else
parts sci_create_distr_seg(sizes?3?=64), rank 3 called sci_create_distr_seg(sizes?3?=65)
subgroup in the group of ranks 0,3: rank 3 called sci_reduce(*), rank 0 called sci_barrier
segments ranks 0-2 called sci_destroy_distr_seg(segment=0x*), rank 3 called sci_destroy_distr_seg(segment=0x*)
reset ranks 0-2 called sci_barrier, rank 3 called sci_counter_reset
returns rank 3 has finished while others wait for it in sci_reduce(count=1,
finalizes rank 3 has finished while others wait for it in sci_barrier
uncaught sci_create_block_seg(count=1000), rank 3 called sci_create_block_seg(count=0)
uncaught_root rank 3 called sci_broadcast with a bad argument (the root is -1;
END
}

check_wrong_times() {
    each_ends_job "$@" <<'END'
early sci_get_rank: called before sci_init; call sci_init first
early_cxx sci_barrier: called before sci_init; make a yasmin::Session first
late sci_flush: called after sci_finalize
child rank ? on *: sci_barrier: called in a forked child
threads rank 3 on *two threads of this rank are in collective calls on one group
END
}

@test "mismatched collectives are named, on one host" { check_mismatches bounded yrun -n 4; }
@test "calls at the wrong time are named, on one host" { check_wrong_times bounded yrun -n 4; }

@test "mismatched collectives and calls at the wrong time are named once, across hosts" {
    enter_cluster
    check_mismatches as_user yrun -H node1:2,node2,node3
    check_wrong_times as_user yrun -H node1:2,node2,node3
}

@test "the message does not depend on the ranks of another host" {
    enter_cluster
    each_ends_job as_user yrun -H node1,node2,node3 <<<"stopped rank 2 on node3: sci_barrier: the group is NULL"
}

@test "bad handles and arguments are named" {
    each_ends_job bounded yrun -n 4 <<'END'
null sci_get_rank: the group is NULL
wild sci_barrier: 0x* is not a group
kind sci_destroy_distr_seg: the handle is that of a group
freed sci_barrier: the group no longer exists
destroyed sci_destroy_distr_seg: the segment no longer exists
root rank 3 on *: sci_broadcast: the root is 4; it must be a rank of the group, from 0 to 3
operation sci_reduce: SCI_DOUBLE has no SCI_XOR
negative sci_reduce: the size is -1
unaligned sci_atomic_add64: an atomic word at 0x* is not aligned
in_try sci_barrier: the group is NULL
uncaught_size sci_create_block_seg(count=9223372036854775807, size=1, kind=SCI_COHERENT):
END
}

@test "a program that runs alone is ended too" {
    run -1 bounded misusing early
    [[ $output == "yasmin: sci_get_rank: called before sci_init; call sci_init first" ]]
    run -1 bounded misusing null
    [[ ${#lines[@]} == 1 && $output == *"the group is NULL"* ]]
    run -143 bounded misusing child
    [[ ${#lines[@]} == 1 && $output == *"called in a forked child"* ]]
}

@test "C++ may catch misuse, with its message" {
    run -0 bounded yrun -n 4 misusing caught
    [[ $output == "-4 yasmin: mismatched collective calls: ranks 0-2 called sci_barrier, rank 3 called"* ]]
}

@test "a call or a setting has misuse returned, and the call wins" {
    run -0 bounded misusing asks_for_results
    [[ $output == "-2 sci_broadcast: called before sci_init"* ]]
    export YASMIN_ERRORS=return
    run -0 bounded misusing early_result
    [[ $output == "-2 sci_broadcast: called before sci_init"* ]]
    run -0 bounded yrun -n 4 misusing result
    [[ $output == "-1 sci_broadcast: the root is -1"* ]]
    run -1 bounded misusing asks_for_abort
    run -1 bounded yrun -n 4 misusing returns
}
