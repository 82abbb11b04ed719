#!/usr/bin/env bats
# MPI programs behind wrappers that close descriptors or clear the environment.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; variables set by bats

load libraries
load wrappers

setup() {
    enter_this_machine
    write_wrappers
}

@test "behind tcsh, and behind wrappers that close every descriptor" {
    for mpi in $MPIS; do
        one_job 3 "$mpi" bounded yrun -n 3 --no-backtrace ./tcsh_wrapper
        one_job 3 "$mpi" bounded yrun -n 3 ./closing
        one_job 2 "$mpi" bounded yrun -n 2 ./spawning
    done
}

@test "without the preloaded library, a wrapper that closes descriptors unsets PMI_FD" {
    for_only 'mpich.*'
    for mpi in $MPIS; do
        one_job 2 "$mpi" bounded yrun -n 2 --no-backtrace env -u PMI_FD ./closing
    done
}

@test "programs follow each other in one rank, and an abort through the port has its status" {
    for_only 'mpich.*'
    for mpi in $MPIS; do
        run -42 bounded yrun -n 2 sh -c './closing "$0" count && "$0" count && ./closing "$0" abort 42' "mpi_subject-$mpi"
        [[ $output == *"2 ranks"*"2 ranks"*"yrun: rank 1 on "*" aborted with status 42"* ]]
    done
}

@test "behind a cleared environment" {
    for mpi in $MPIS; do
        one_job 2 "$mpi" bounded yrun -n 2 env -i HOME=/ OMPI_MCA_btl=^tcp
        run -0 bounded yrun -n 2 env -i HOME=/ OMPI_MCA_btl=^tcp PATH="/nowhere:$TREE/programs" "mpi_subject-$mpi" count
        [[ $output == "2 ranks" ]]
        one_job 2 "$mpi" bounded yrun -n 2 env -i HOME=/ OMPI_MCA_btl=^tcp bash -c 'nice sh -c "$*"; true' -
    done
    for mpi in $(only 'mpich.*'); do one_job 2 "$mpi" bounded yrun -n 2 ./closing_and_clearing; done
}

@test "a program runs alone if a rank starts it with a cleared environment, or without the launcher's variables" {
    for mpi in $(only 'mpich.*'); do
        for when in run run-late; do
            run -0 bounded yrun -n 2 "mpi_subject-$mpi" $when "env -i $TREE/programs/mpi_subject-$mpi count"
            [[ $(xargs <<<"$output") == "1 ranks 1 ranks" ]]
        done
        run -0 bounded yrun -n 2 bash -c 'unset ${!PMI@}; exec "$0" count' "mpi_subject-$mpi"
        [[ $(xargs <<<"$output") == "1 ranks 1 ranks" ]]
    done
    for mpi in $MPIS; do
        for when in run run-late; do
            run -0 bounded yrun -n 2 "mpi_subject-$mpi" $when "env -i $TREE/programs/ring"
            [[ $output == $'rank 0 got "hello from rank 0"\nrank 0 got "hello from rank 0"' ]]
        done
    done
}

@test "a Yasmin program that an MPI program starts with its whole environment is refused the rank's place" {
    for mpi in $MPIS; do
        run -1 bounded yrun -n 2 "mpi_subject-$mpi" run ring
        [[ $output == *"has this rank's place in the job"* && $output != *hello* ]]
    done
}
