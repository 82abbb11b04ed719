#!/usr/bin/env bats
# A random job that checks every value it reads. SEEDS=200 runs more seeds, and FIRST_SEED=200 others.

load ../support/scenario

FIRST_SEED=${FIRST_SEED:-0}
LAST_SEED=$((FIRST_SEED + ${SEEDS:-9} - 1))

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# check_seeds HOSTS FIRST LAST
check_seeds() {
    run -0 as_user yrun --timeout $((LIMIT * 3 / 4)) -H "$1" random_job "$2" "$3"
    [[ $output == *"seed $3: "*"every value was right" ]]
}

# Nine seeds in a row meet each cache size with each way of catching accesses.
@test "on three hosts, one seed a launch" {
    for ((seed = FIRST_SEED; seed <= LAST_SEED; seed++)); do check_seeds node1:2,node2,node3:3 $seed $seed; done
}

@test "several seeds in one launch, on three hosts and on one" {
    for ((seed = FIRST_SEED; seed <= LAST_SEED; seed += 10)); do
        check_seeds node1,node2:3,node3 $seed $((seed + 3))
        check_seeds node1:4 $seed $((seed + 9))
    done
}
