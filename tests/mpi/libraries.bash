# What the scenarios share that run for each MPI library. MPIS names the libraries, by the endings of programs' names:
# Debian's by default, or one of conda-forge's.
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # variables are shared with the scenarios and with bats

# shellcheck source=tests/support/scenario.bash
source "${BASH_SOURCE[0]%/*}/../support/scenario.bash"

MPIS=${MPIS:-mpich openmpi}

# only PATTERN: those of MPIS that match.
only() { tr ' ' '\n' <<<"$MPIS" | grep -Ex "$1" || true; }

# for_only PATTERN: narrows MPIS to those, and skips the test if none is left.
for_only() {
    MPIS=$(only "$1")
    [[ -n $MPIS ]] || skip "not for this library"
}

have_mpis() { [[ $MPIS != *5 ]] || has_conda "$MPIS"; }
need_mpis() { [[ $MPIS != *5 ]] || need_conda "$MPIS"; }

# For setup, in a file without test hosts.
enter_this_machine() {
    need_mpis
    cd "$BATS_TEST_TMPDIR" || return
    export OMPI_MCA_btl=^tcp # whatever networks this machine has play no part
}

# launcher_of MPI: the library's own.
launcher_of() {
    case $1 in
    mpich) echo mpiexec.hydra ;;
    openmpi) echo mpirun.openmpi ;;
    mpich5 | openmpi5) echo "$CONDA_ROOT/$1/bin/mpiexec" ;;
    *) command -v mpiexec ;;
    esac
}

# one_job N MPI CMD...: CMD, with the subject as its last words, runs one job of N ranks.
one_job() {
    run -0 --separate-stderr "${@:3}" "$TREE/programs/mpi_subject-$2" count
    [[ $output == "$1 ranks" ]]
}
