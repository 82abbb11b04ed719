#!/usr/bin/env bats
# A host that vanishes without closing its sockets, while the job is busy or idle.
# LINK_TIMEOUT=15 tries the default.

load ../support/scenario
load links

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() {
    enter_cluster
    export YASMIN_LINK_TIMEOUT=${LINK_TIMEOUT:-2}
}
teardown() {
    ((EUID == 0)) || return 0
    restore_link node2 0
    abandon_job
}

has_no_processes() { ! as_root --on "$1" ss -Hltnp | grep -q 'traffic\|yasmin-server'; }

# The ranks on every host end by themselves, whatever the launcher makes of it.
check_vanishing() {
    start_job "$@"
    cut_link silently node2 0
    SECONDS=0
    eventually grep -Eq 'node[13] cannot reach (rank 1 on )?node2|yrun: .*node2' err
    echo "named after $SECONDS s"
    for host in node1 node2 node3; do eventually has_no_processes $host; done
    echo "no process left after $SECONDS s"
    restore_link node2 0
    local status=0
    wait "$job" || status=$?
    job=
    cat err
    ((status != 0 && status != 124))
}

@test "busy, under yrun" { check_vanishing yrun -H node1,node2,node3 traffic stop; }
@test "idle, under MPICH's launcher" { check_vanishing mpiexec.hydra -hosts node1,node2,node3 -n 3 traffic stop idle; }
