#!/usr/bin/env bats
# Yasmin programs across test hosts, under launchers that offer only PMIx: Slurm's and Debian's Open MPI's, or with
# MPIS=openmpi5, conda-forge's.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; variables set by bats

load libraries

setup_file() {
    have_mpis || return 0
    if [[ $MPIS == *5 ]]; then cluster_up 2; else cluster_up 2 --slurm; fi
}
teardown_file() { cluster_down; }
setup() {
    need_mpis
    enter_cluster
}

# Each of these starts four ranks of a program on two hosts.
by_srun() { as_user srun --mpi=pmix --overcommit -N 2 -n 4 "$(command -v "$1")" "${@:2}"; }
by_mpirun() {
    as_user "$(launcher_of "$(only 'openmpi.*')")" -H node1:2,node2:2 --bind-to none "$(command -v "$1")" "${@:2}"
}
by_prterun() { # with PMIx 5's client library
    as_user "$CONDA_ROOT/openmpi5/bin/prterun" -H node1:2,node2:2 --bind-to none \
        -x LD_LIBRARY_PATH="$CONDA_ROOT/openmpi5/lib" "$(command -v "$1")" "${@:2}"
}
LAUNCHERS="by_srun by_mpirun"
[[ $MPIS != *5 ]] || LAUNCHERS="by_mpirun by_prterun"

@test "C, C++, OpenSHMEM and PARMACS programs are one job" {
    for launch in $LAUNCHERS; do
        run -0 --separate-stderr "$launch" ring
        [[ ${#lines[@]} == 4 && $output == *'rank 0 got "hello from rank 3"'* ]]
        "$launch" owning
        "$launch" shmem_reaching sizes
        run -0 --separate-stderr "$launch" parmacs_workers 4
        [[ $output == "4 workers in 4 ranks" ]]
    done
}

@test "an abort ends all ranks with its status, and so does a failure" {
    for launch in $LAUNCHERS; do
        run -7 "$launch" ending aborts
        run -0 "$launch" ending aborts_content
        run -3 "$launch" ending fails
        [[ $output != *"went on"* ]]
    done
}

@test "a Yasmin program that a rank starts is a job of its own" {
    for launch in $LAUNCHERS; do
        run -0 --separate-stderr "$launch" parent "$TREE/programs/ring"
        [[ ${#lines[@]} == 8 && $(sort -u <<<"$output") == 'rank 0 got "hello from rank 0"' ]]
    done
}

@test "without the PMIx library, a program names it and fails" {
    touch libpmix.so.2
    run ! by_mpirun env LD_LIBRARY_PATH="$PWD" "$TREE/programs/ring"
    [[ $output == *"the launcher offers only PMIx: cannot load "*libpmix.so.2* && $output != *hello* ]]
}

@test "under yrun, the library is not loaded" {
    run -0 as_user yrun -H node1,node2 parent 'grep -c libpmix /proc/$PPID/maps; true'
    [[ $(xargs <<<"$output") == "0 0 0 0" ]]
}
