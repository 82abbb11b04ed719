#!/usr/bin/env bats
# SCI_RELEASE memory on four hosts.

load ../support/scenario
load parmacs

setup_file() { cluster_up 4; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# passes SEED PART...
passes() {
    run -0 as_user yrun -H node1:2,node2,node3:2,node4 "${OPTIONS[@]}" race_free "$@"
    [[ $output == "$(printf '%s ok\n' "${@:2}")" ]]
}

@test "random programs with barriers give the sequential result" {
    for seed in 1 2; do passes $seed phases; done
}
@test "random programs with locks give the sequential result" {
    for seed in 1 2; do passes $seed locks; done
}
@test "writes are seen along a chain of different locks, of any kind" { passes 1 chain chain_of_coherent_locks; }
@test "the chain may lead through hosts that lack the segment" { passes 1 outsiders; }
@test "atomics, flushes and signals order plain accesses" { passes 1 chain_of_atomics chain_of_flushes bare_signal; }
@test "atomics share a page with plain words" { passes 1 mixed_page; }
@test "a block of the heap passes cleanly from one owner to the next" { passes 1 heap; }

@test "a host may write and read more than its cache holds" {
    run -0 as_user yrun -H node1:2,node2,node3:2,node4 "${OPTIONS[@]}" -x YASMIN_CACHE=1M race_free 1 large
    [[ $(grep -v 'warning: the working set' <<<"$output") == "large ok" ]]
}

@test "the kernels give what threads give, in both kinds" {
    local expected kind
    expected=$(bounded kernels-pthreads 1 3 | grep digest)
    (($(wc -l <<<"$expected") == 5))
    for kind in 0 1; do
        run -0 as_user yrun -H node1:2,node2,node3,node4 kernels $kind 3
        [[ $(grep digest <<<"$output") == "$expected" ]]
    done
}

@test "a PARMACS program runs in both kinds, and by default may spin on flags" {
    skip_if_sanitized "the sanitizer's allocator takes the place of the macros'"
    build_macros macros
    check_macros 4 4 as_user yrun -H node1,node2,node3,node4 ./macros
    check_macros 6 4 as_user yrun -H node1:2,node2,node3 -x YASMIN_PARMACS=release ./macros
    run -0 as_user yrun -H node1,node2,node3,node4 ./macros 4 spin
}
