#!/usr/bin/env bats
# A node of a Slurm job that is down, or goes down.
# shellcheck disable=SC2016,SC2154 # variables are shared with bats

load launch

setup_file() { cluster_up 3 --slurm-conf MessageTimeout=2; }
teardown_file() { cluster_down; }
teardown() { end_job; }

setup() {
    enter_cluster
    as_root scontrol update nodename=node2 state=resume 2>/dev/null || true
}

# in_job SCRIPT: runs it in a job on all nodes, once the file "go" is there.
in_job() {
    in_background "$TESTBED" run salloc -Q -N 3 --no-kill sh -c \
        "echo >granted; until [ -e go ]; do sleep 0.02; done; $1"
    eventually test -e granted
}

mark_down() { as_root scontrol update nodename=node2 state=down reason=test; }

the_others_ran() {
    await_job
    cat out err
    ((status != 0))
    [[ $(sort out | xargs) == "node1 node3" && $(grep ^yrun: err) == "yrun: "*"$1"* ]]
}

@test "a node that Slurm has taken out of the job fails the launch, unless --keep-going" {
    in_job 'yrun hostname 2>without; yrun --keep-going hostname'
    mark_down
    touch go
    the_others_ran "cannot reach node2: "
    grep -q "^yrun: cannot reach" without
}

@test "--keep-going outlasts a node that fails while the job runs" {
    in_job 'yrun --keep-going sh -c "echo >started.\$YASMIN_RANK; until [ -e finish ]; do sleep 0.02; done; hostname"'
    touch go
    eventually has_files 3 'started.*'
    mark_down
    eventually grep -q "^yrun: .*node2" err
    touch finish
    the_others_ran node2
}

@test "--keep-going outlasts the step that Slurm cancels for a node that does not answer" {
    in_job 'yrun --keep-going sh -c "until grep -q \"reach node2\" err; do sleep 0.02; done; hostname"'
    as_root --on node2 sh -c 'kill -KILL $(cat /run/slurmd.pid)'
    touch go
    the_others_ran "cannot reach node2: "
}
