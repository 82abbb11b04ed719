#!/usr/bin/env bats
# yasmin submit against a stand-in for CCS, which runs the jobs on test hosts.

load ../support/scenario
load submit
export MANAGER=ccs

setup_file() {
    cluster_up 2
    ((EUID != 0)) || install -m 755 "$BATS_TEST_DIRNAME"/ccs/* "$TREE/bin"
}
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "a job runs on its nodes, and --wait ends with its status without polling" {
    runs_on_its_nodes_and_ends_with_the_status
    [[ ! -e $CLUSTER_HOME/.ccs/polls ]]
}

@test "odd names, paths and arguments stay text" { keeps_text_as_text; }

@test "an array runs once for each index" { runs_an_array; }

@test "a job can be queried and cancelled" { cancels_a_job ALLOCATED; }

@test "yasmin stacks takes the id on the login node" { shows_stacks_by_the_id; }

@test "ccsalloc takes every option that we write" {
    submit --wait -n 2 --cpus-per-rank 1 --exclusive --time 90s --account g1 --pass=-M --pass=a@b -o out -- hostname
    [[ $(sort out | xargs) == "node1 node2" ]]
}

@test "the manager is found without --to, and its refusal is shown" {
    run -125 as_user env PATH="$TREE/bin" "$TREE/bin/yasmin" submit --dry-run --to pbs -- true
    run -0 as_user env PATH="$TREE/bin" "$TREE/bin/yasmin" submit --dry-run -- true
    [[ $output == *"#CCS --res=rset=1:"* ]]
    run -125 submit --nodes 9 -- true
    [[ $output == "yasmin: ccsalloc refused: ccsalloc: ERROR: the machine has fewer than 9 nodes" ]]
}

@test "a submission clears away only the records of jobs that ended long ago" {
    export XDG_STATE_HOME=$PWD
    old=$(submit --wait -- true)
    recent=$(submit --wait -- true)
    touch -d '40 days ago' "yasmin/ccs/$old"
    newest=$(submit --wait -- true)
    [[ $(find yasmin/ccs -type l -printf '%f\n' | sort | xargs) == "$recent $newest" ]]
    (($(find yasmin/ccs -name job.sh | wc -l) == 2))
}
