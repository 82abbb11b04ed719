#!/usr/bin/env bats
# MPI programs with a container for each rank.
# shellcheck disable=SC2154 # variables set by bats

load containers

# tour_in CONTAINER...: on one host.
tour_in() {
    for mpi in $MPIS; do
        run -0 as_user yrun -H node1:2 "$@" "$TREE/programs/mpi_tour-$mpi"
        (($(grep -c ': ok$' <<<"$output") == 6))
        one_job 2 "$mpi" as_user yrun -H node1:2 "$@"
    done
}

@test "as root of a user namespace" { tour_in "${AS_ROOT[@]}"; }
@test "with process ids of their own" { tour_in "${OWN_PIDS[@]}"; }
@test "with nothing in common but the network" { tour_in "${ISOLATED[@]}"; }

@test "that a script starts, with a shell inside" {
    for mpi in $MPIS; do
        one_job 2 "$mpi" as_user yrun -H node1:2 sh -c "${ISOLATED[*]} sh -c \"\$*\"" -
    done
}

@test "on several hosts, where an abort has its status" {
    for mpi in $MPIS; do
        run -42 as_user yrun -H node1:2,node2 "${AS_ROOT[@]}" "mpi_subject-$mpi" abort 42
        [[ $output == *"yrun: rank 2 on node2 aborted with status 42"* ]]
    done
    for mpi in $(only 'openmpi.*|mpich5'); do # Debian's MPICH may hang in MPI_Finalize
        one_job 3 "$mpi" as_user yrun -H node1:2,node2 "${ISOLATED[@]}"
    done
}
