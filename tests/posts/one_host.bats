#!/usr/bin/env bats
# Posted calls, all-to-all exchanges and yasmin::Map on one host.

load ../support/scenario
load checks

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "a job of one rank posts to itself" {
    bounded posting sizes threads posts_of_posts libraries
    bounded mapping
    bounded exchanging
}

@test "posted calls keep their promises" { bounded yrun -n 3 posting; }
@test "finalising waits for them" { check_last_calls_run bounded yrun -n 3; }
@test "mistakes and deadlocks are named" { check_mistakes_are_named bounded yrun -n 3; }
@test "all-to-all" { bounded yrun -n 4 exchanging; }
@test "lambdas and maps" { bounded yrun -n 3 mapping; }
@test "the k-mer example" { check_kmer_count bounded yrun -n 5; }
@test "the breadth-first search example" { check_bfs bounded yrun -n 3; }

@test "a rank that runs another program says so" {
    run -1 bounded yrun -n 1 misposting harmless : -n 1 posting sizes
    [[ $output == *"rank 1 on "*"rank 0 has posted a function that this rank does not have"* ]]
}
