#!/usr/bin/env bats
# Hosts in memory cgroups of 128 MiB. As under Slurm, the limit is on a cgroup above the ranks' own.

load ../support/scenario

# The folder below which this file may make memory cgroups: in version 2, one that holds no process.
find_parent_cgroup() {
    local folder
    if folder=$(grep -oP '^\d+:memory:\K.*' /proc/self/cgroup); then
        MOUNT=/sys/fs/cgroup/memory LIMIT_FILE=memory.limit_in_bytes PARENT=$MOUNT$folder
        return
    fi
    MOUNT=/sys/fs/cgroup LIMIT_FILE=memory.max PARENT=$MOUNT$(grep -oP '^0::\K.*' /proc/self/cgroup)
    until [[ $PARENT == "$MOUNT" ]] || grep -qsw memory "$PARENT/cgroup.subtree_control"; do PARENT=${PARENT%/*}; done
}

# make_cgroup NAME: with the limit, and a child "ranks".
make_cgroup() {
    local folder=$CGROUPS-$1
    mkdir "$folder" && [[ -e $folder/$LIMIT_FILE ]] && echo 128M >"$folder/$LIMIT_FILE" || return
    [[ ! -e $folder/memory.swappiness ]] || echo 0 >"$folder/memory.swappiness"
    [[ ! -e $folder/memory.swap.max ]] || echo 0 >"$folder/memory.swap.max"
    mkdir "$folder/ranks" && chmod a+w "$folder/ranks/cgroup.procs"
}

setup_file() {
    ((EUID == 0)) || return 0
    find_parent_cgroup
    export CGROUPS=$PARENT/yasmin-test-$$
    make_cgroup node1 2>/dev/null && make_cgroup node2 || return 0
    export HAS_CGROUPS=1
    cluster_up 3
    local host mount=(-t cgroup2)
    [[ $LIMIT_FILE == memory.max ]] || mount=(-t cgroup -o memory)
    for host in node1 node2; do
        as_root --on $host mount --mkdir "${mount[@]}" cgroup /run/cgroup
        cat "$TESTBED_DIR/hosts/$host/sshd.pid" >"$CGROUPS-$host/ranks/cgroup.procs"
    done
}

remove_cgroup() { [[ ! -d $1 ]] || rmdir "$1" 2>/dev/null; }

teardown_file() {
    cluster_down
    local folder
    [[ -v CGROUPS ]] || return 0
    for folder in "$CGROUPS"-node{1,2}{/ranks,}; do eventually remove_cgroup "$folder"; done
}

setup() {
    [[ -v HAS_CGROUPS ]] || skip "no memory cgroup can be made"
    skip_if_sanitized "a sanitizer needs much memory of its own"
    enter_cluster
}

CGROUP_LIMIT="the limit of the memory cgroup is 128 MiB"
OOM_KILL="was killed by the OOM killer*$CGROUP_LIMIT*--mem"

@test "a segment near the limit works or is refused, whatever its kind" {
    for kind in 0 1 2; do
        run -0 as_user yrun -H node1,node2 filling sweep 88 $kind
        [[ $output == *ok ]]
        run -0 as_user yrun -H node1,node2 filling sweep 120 $kind
        [[ ${#lines[@]} == 2 && $output == *"no memory for 120 MiB on node"?": $CGROUP_LIMIT"* ]]
    done
}

@test "the same with several ranks on a host, mprotect, and settings above the limit" {
    run -0 as_user yrun -x YASMIN_PAGE_ACCESS=mprotect -x YASMIN_CACHE=1G -H node1:2,node2:2 filling sweep 40
    [[ $output == *ok ]]
    run -0 as_user yrun -x YASMIN_MEMORY=1G -H node1:2,node2:2 filling sweep 60
    [[ $output == *"no memory for 120 MiB on node"?": $CGROUP_LIMIT"* ]]
}

@test "the heap gives NULL before the limit" {
    for hosts in node1,node2 node2:2; do
        run -0 as_user yrun -H $hosts filling heap 80
        [[ ${#lines[@]} == 2 && $output == *"no memory for 1 MiB on node2: $CGROUP_LIMIT"* ]]
    done
}

@test "a PARMACS program may allocate more than it uses, and gets NULL when it uses too much" {
    m4 "$TREE/share/yasmin/parmacs.m4" "$SOURCE_DIR/tests/budget/overcommitting.c.in" >overcommitting.c
    ycc -O1 -o overcommitting overcommitting.c
    run -0 as_user yrun -H node1,node2 ./overcommitting fill
    [[ $output == *"no memory for 1 MiB on node"?": $CGROUP_LIMIT"* && $output == *ok* ]]
}

@test "private memory counts" {
    run -0 as_user yrun -H node1,node2 filling home_after_private 64
    [[ $output == *"no memory for 64 MiB on node"*"other memory 6"* ]]
}

@test "the cache gives way to home pages, and to private memory" {
    for case in "home_after_cache 44 0" "home_after_cache 40 1" "private_after_cache 44"; do
        # shellcheck disable=SC2086
        run -0 as_user yrun -x YASMIN_CACHE=1G -H node1,node2 filling $case
        [[ $output == *ok ]]
    done
}

@test "a loop over a large block leaves its memory to private memory" {
    as_user yrun -H node1,node2 filling private_after_heap 72
}

@test "a cache that the limit keeps too small is blamed on the limit" {
    run -0 as_user yrun -x YASMIN_CACHE=1G -H node1,node2 filling loop 64
    [[ $output == *"warning: the working set of node1 exceeds its cache"*"$CGROUP_LIMIT"* ]]
}

@test "a rank's kill for memory is named, and the next SIGKILL is not called one" {
    run -137 as_user yrun -H node1,node2 filling exhaust 200
    [[ $output == *"rank 1 on node2 "$OOM_KILL* ]]
    run -137 as_user yrun -H node2 sh -c 'kill -9 $$'
    [[ $output == *"was killed by SIGKILL"* && $output != *memory* ]]
    run -137 as_user yrun -H node2 sh -c 'filling exhaust 200; exit'
    [[ $output == *"rank 0 on node2 ran a program that "$OOM_KILL* ]]
}

@test "a kill for memory in another cgroup is not taken for a rank's" {
    as_user yrun -H node1 sh -c 'touch started; until [ -e go ]; do sleep 0.01; done; kill -9 $$' 2>log &
    eventually test -e started
    run -137 as_user yrun -H node2 filling exhaust 200
    touch go
    wait $! || true
    [[ $(<log) == *"was killed by SIGKILL"* && $(<log) != *memory* ]]
}

# kill_for_memory COMMAND: node2 runs out of memory, and the OOM killer prefers the process that COMMAND prints there.
kill_for_memory() {
    rm -f idle
    as_user yrun -H node1,node2 sh -c "
        [ \$YASMIN_RANK = 0 ] || {
            until [ -e idle ]; do sleep 0.01; done
            echo 1000 >/proc/\$($1)/oom_score_adj && head -c 200M /dev/zero | tail >/dev/null
        } &
        exec filling idle 0"
}

@test "a server's and an agent's kill for memory are named" {
    run ! kill_for_memory "pgrep -x yasmin-server --ns \$\$ --nslist uts --newest"
    [[ $output == *"on node2: this host's server "$OOM_KILL* ]]
    run -125 kill_for_memory "echo \$PPID"
    [[ $output == *"lost node2: its agent "$OOM_KILL* ]]
}
