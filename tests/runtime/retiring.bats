#!/usr/bin/env bats
# Destructors that wait for no other rank, on one host and on several.

load ../support/scenario

export YASMIN_MEMORY=64M
CASES=(slower budget caught loop pages unordered)

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "objects last until all have let go, and are then given back" {
    as_user yrun -H node1:3 retiring "${CASES[@]}"
    as_user yrun -H node1:2,node2,node3:2 retiring "${CASES[@]}"
    YASMIN_PAGE_ACCESS=mprotect as_user yrun -H node1,node2:2 retiring "${CASES[@]}"
}

@test "a rank that returns a failure ends the job with it, wherever the others wait" {
    for hosts in node1:3 node1:2,node2; do
        for case in fails fails-flag; do
            run -2 as_user yrun -H $hosts retiring $case
            [[ $output == "yrun: rank 0 on node1 exited with status 2; ending the job" ]]
        done
    done
}

@test "after sci_finalize the others finish, and the destructors do nothing" {
    for case in finalizes finalizes-later; do
        run -2 as_user yrun -H node1:2,node2 retiring $case
        (($(grep -c '^saved$' <<<"$output") == 2))
    done
}

@test "so they do after MPI_Finalize, if the session ended before it" {
    run -3 as_user yrun -H node1:2 retiring_before_mpi-mpich
    [[ $output == *saved* && $output != *"has died"* ]]
}

@test "a static container outlives the session" {
    run -0 as_user yrun -H node1:2,node2 retiring outlives
    (($(grep -c '^42 at exit$' <<<"$output") == 3))
    run -0 as_user retiring outlives
    [[ $output == "42 at exit" ]]
}
