#!/usr/bin/env bats
# Programs that close their standard streams. The runtime's descriptors must not take those numbers.

load ../support/scenario

setup_file() { cluster_up 2; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# check [YRUN_OPTION...]
check() {
    local when
    for when in before after; do as_user yrun -H node1:2,node2:2 "$@" closed_streams $when 0 1 2; done
}

@test "each stream alone, closed before or after sci_init" {
    for stream in 0 1 2; do
        as_user yrun -H node1,node2 closed_streams before $stream
        as_user yrun -H node1,node2 closed_streams after $stream
    done
}

@test "all three, on one host and on two, with either way of page access" {
    as_user yrun -n 2 closed_streams before 0 1 2
    check
    check -x YASMIN_PAGE_ACCESS=mprotect
}

@test "libfabric's descriptors" { check -x YASMIN_TRANSPORT=ofi -x 'FI_PROVIDER=tcp;ofi_rxm'; }

@test "the server's and the profiler's" {
    local job process
    touch hold
    as_user yrun -H node1,node2 --profile report.html closed_streams before 0 1 2 &
    job=$!
    eventually test -e held
    for process in $(pgrep -f "^$TREE/lib/yasmin/yasmin-(server|profiler)"); do
        readlink "/proc/$process"/fd/{0,1,2} | xargs >>streams
    done
    touch go
    wait $job
    [[ $(uniq -c streams | xargs) == "4 /dev/null /dev/null /" ]]
    jq -e '.outcome == "finished"' report.profile.json
}
