#!/usr/bin/env bats
# Limits on memory other than a cgroup's: the settings and ulimit.

load ../support/scenario

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# under ULIMIT_OPTION KIB CMD...
# shellcheck disable=SC2016
under() { as_user bash -c 'ulimit "$1" "$2" && exec "${@:3}"' - "$@"; }

@test "a segment that no host has room for is explained once" {
    run -0 as_user yrun -x YASMIN_MEMORY=30M -H 'node[1-3]:2' filling sweep 16
    [[ ${#lines[@]} == 2 && $output == *refused* ]]
    [[ $output == *"yasmin: sci_create_block_seg("*"): no memory for 32 MiB on node"?": YASMIN_MEMORY is 30 MiB"* ]]
}

@test "a full heap names the host that refused, once" {
    run -0 as_user yrun -x YASMIN_MEMORY=30M -H node1,node2 filling heap 28
    [[ ${#lines[@]} == 2 && $output == *"yasmin: no memory for 1 MiB on node2: YASMIN_MEMORY is 30 MiB"* ]]
    run -0 as_user env YASMIN_MEMORY=30M filling heap 28
    [[ ${#lines[@]} == 2 && $output == *"yasmin: no memory for 1 MiB on head: YASMIN_MEMORY is 30 MiB"* ]]
}

@test "a working set beyond the cache gets one warning, and a scan none" {
    for kind in 0 1; do
        run -0 as_user yrun -x YASMIN_CACHE=4M -H 'node[1-3]' filling loop 12 $kind
        [[ ${#lines[@]} == 2 && $output == *"warning: the working set of node"?" exceeds its cache of 4 MiB"*YASMIN_CACHE* ]]
        run -0 as_user yrun -x YASMIN_CACHE=4M -H 'node[1-3]' filling stream 24 $kind
        [[ $output == ok ]]
    done
}

@test "heaps fit themselves to ulimit -f" {
    for kib in $((50 << 20)) $((256 << 10)); do
        run -0 under -f $kib yrun -x YASMIN_MEMORY=8M -H node1:2,node2 filling heap 7
        run -0 under -f $kib yrun -H node1:2,node2 shmem_reaching sizes
    done
}

@test "ulimit -f is named when it is too low" {
    run -0 under -f $((64 << 10)) yrun -H node1,node2 filling heap 4
    [[ $output == *"no memory for 1 MiB on node2"*"ulimit -f is 64 MiB"* ]]
    run -0 under -f $((64 << 10)) yrun -H node1,node2 filling sweep 32
    [[ $output == *"no memory for 64 MiB on node"*"ulimit -f is 64 MiB"* && $output == *refused* ]]
    run -1 under -f 1024 yrun -n 2 large_globals
    [[ $(grep -c "ulimit -f is 1 MiB" <<<"$output") == 1 ]]
    run ! under -f 1 yrun -n 2 filling sweep 1
    [[ $output == *"ulimit -f is 1 KiB"* ]]
}

@test "heaps fit themselves to ulimit -v, which is named when it is too low" {
    skip_if_sanitized "a sanitizer needs the whole address space"
    run -0 under -v $((512 << 10)) yrun -H node1,node2 filling heap 8
    [[ $output == *"no memory for 1 MiB on node2"*"ulimit -v is 512 MiB"* ]]
    run -0 under -v $((512 << 10)) yrun -H node1,node2 filling sweep 512
    [[ $output == *"no memory for 1 GiB on node"*"ulimit -v is 512 MiB"* && $output == *refused* ]]
}

@test "untouched globals stay untouched" {
    skip_if_sanitized "a sanitizer has page faults of its own"
    as_user yrun -H node1:2,node2 large_globals
}
