#!/usr/bin/env bats
# Posted calls, all-to-all exchanges and yasmin::Map across hosts, as an ordinary user.

load ../support/scenario
load checks

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "posted calls keep their promises" { as_user yrun -H node1:2,node2,node3 posting; }
@test "finalising waits for them" { check_last_calls_run as_user yrun -H 'node[1-3]'; }
@test "mistakes and deadlocks are named" { check_mistakes_are_named as_user yrun -H node1:2,node2; }
@test "all-to-all" { as_user yrun -H node1:3,node2,node3:2 --map-by node exchanging; }
@test "lambdas and maps" { as_user yrun -H node1,node2:2 mapping; }
@test "the k-mer example" { check_kmer_count as_user yrun -H node1:2,node2,node3; }
@test "the breadth-first search example" { check_bfs as_user yrun -H node1:2,node2,node3; }

@test "over libfabric" {
    export YASMIN_TRANSPORT=ofi FI_PROVIDER="tcp;ofi_rxm"
    as_user yrun -H node1:2,node2 posting sizes threads posts_of_posts phases left_behind visibility
    as_user yrun -H node1:2,node2 exchanging world
}
