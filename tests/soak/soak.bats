#!/usr/bin/env bats
# A mixed job that checks itself, watched for growth. scripts/soak runs it for long.

load ../support/scenario

SOAK_SECONDS=${SOAK_SECONDS:-0}

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# watch RANKS YRUN_ARGUMENT...
watch() {
    LIMIT=$((SOAK_SECONDS + 2 * LIMIT)) bounded python3 "$BATS_TEST_DIRNAME/watch.py" "$SOAK_SECONDS" "$1" \
        "$TESTBED" run yrun -l "${@:2}"
}

@test "a mixed job stays right, and none of its processes grows" {
    skip_if_sanitized "AddressSanitizer holds freed memory back"
    echo 'hosts: [node1:2, node2, {name: node3, environment: {YASMIN_PAGE_ACCESS: mprotect}}]' >hosts.yaml
    YASMIN_FANOUT=2 run -0 watch 4 -f hosts.yaml mixed_job
    ((SOAK_SECONDS == 0)) || echo "$output" >&3
    for process in 'yrun on head' 'yasmin-relay on node2' 'yasmin-'{reaper,agent,server}' on node'{1,2,3}; do
        [[ $output == *"$process"* ]]
    done
}

@test "a planted leak is found" {
    SOAK_SECONDS=0 run -1 watch 2 -H node1:2 mixed_job leak
    [[ $output == *"rank 1 on node1 grows in private KiB"*"rank 1 on node1 grows in descriptors"* ]]
}
