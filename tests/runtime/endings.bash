# How jobs of 4 ranks must end. Each check takes the command that launches a program.
# shellcheck shell=bash disable=SC2154 # bats sets $output

# With --keep-going the launcher leaves the others running, as srun does by default.
check_lost_rank_is_named() {
    run -137 "$@" --keep-going ending killed
    [[ $output == *"yasmin: rank 3 on "*" has died"* && $output != *failed:* ]]
}

check_status_is_the_culprits() {
    run -3 "$@" ending fails
    [[ ${#lines[@]} == 1 && $output == *"rank 3 "* ]]
    run -137 "$@" ending killed
    [[ ${#lines[@]} == 1 && $output == *"rank 3 "*SIGKILL* ]]
}

check_abort_ends_all() {
    run -7 "$@" ending aborts
    run -0 "$@" ending aborts_content
    [[ -z $output ]]
}

check_finishing_satisfies_no_barrier() {
    local case
    for case in finishes_early leaves_subgroup; do
        run -1 "$@" ending $case
        [[ $output == *"rank 3 has finished while others wait for it"* && $output != *failed:* ]]
    done
}

check_memory_outlives_main() {
    run -0 "$@" ending outlived
    (($(grep -c 'reads 42' <<<"$output") == 4))
}

check_bad_free_is_named() {
    run -1 "$@" ending frees_twice
    [[ $output == *"is freed twice, both times by rank 3"* ]]
}
