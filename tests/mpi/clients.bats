#!/usr/bin/env bats
# Yasmin programs and other PMI clients on this machine, also behind wrappers.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; variables set by bats

load libraries
load wrappers

setup() {
    enter_this_machine
    write_wrappers
}

# ring_of N CMD...: CMD, with the program as its last word, runs one job of N ranks.
ring_of() {
    run -0 bounded "${@:2}" "$TREE/programs/ring"
    [[ ${#lines[@]} == "$1" && $output == *"rank 0 got \"hello from rank $(($1 - 1))\""* ]]
}

@test "a Yasmin program is one job behind any wrapper, with no preloaded library" {
    ring_of 40 yrun -n 40 --no-backtrace ./tcsh_wrapper
    for wrapper in ./closing ./closing_and_clearing "env -i" "env -i ./closing" "./closing_and_clearing ./closing"; do
        # shellcheck disable=SC2086
        ring_of 3 yrun -n 3 --no-backtrace $wrapper
    done
}

@test "so is a PARMACS program" {
    run -0 bounded yrun -n 3 env -i "$TREE/programs/parmacs_workers" 3
    [[ $output == "3 workers in 3 ranks" ]]
}

@test "Yasmin programs follow each other in one rank" {
    run -0 bounded yrun -n 2 sh -c 'env -i "$0" && ./closing "$0" && env -i "$0" && "$0"' "$TREE/programs/ring"
    (($(grep -c 'hello from rank 1' <<<"$output") == 4))
}

@test "a Yasmin program that a rank starts is a job of its own, whatever lies between" {
    for above in env ./closing "env -i"; do
        for below in env ./closing ./closing_and_clearing "env -i"; do
            # shellcheck disable=SC2086
            run -0 bounded yrun -n 2 $above "$TREE/programs/parent" "$below $TREE/programs/ring"
            [[ ${#lines[@]} == 4 && $(sort -u <<<"$output") == 'rank 0 got "hello from rank 0"' ]]
        done
    done
}

@test "a wrapper that removes only the PMI variables gets a message" {
    run -1 bounded yrun -n 2 bash -c 'unset ${!PMI@}; exec ring'
    [[ $output == *"started 2 ranks but gave them neither PMI-2 nor PMIx"* && $output != *hello* ]]
}

@test "a cleared environment stays empty for other programs" {
    run -0 bounded yrun -n 2 env -i env
    [[ -z $output ]]
    run -0 bounded yrun -n 1 env -i A=1 bash -c 'nice env'
    [[ $output == "$(env -i A=1 bash -c 'nice env')" ]]
}

@test "Apptainer is told to pass on the launcher's variables and the settings, also by a script" {
    ln -s "$(command -v printenv)" apptainer
    local names=(APPTAINERENV_{PMI_RANK,UCX_TLS,MPIR_CVAR_CH4_CMA_ENABLE})
    run -0 bounded yrun -n 1 -x UCX_TLS=tcp ./apptainer "${names[@]}"
    [[ ${lines[*]} == "0 tcp 0" ]]
    run -0 bounded yrun -n 1 sh -c 'UCX_TLS=tcp ./apptainer "$@"' - "${names[@]}"
    [[ ${lines[*]} == "0 tcp 0" ]]
}

@test "Slurm's PMI-2 library finds its rank behind wrappers" {
    for wrapper in ./tcsh_wrapper ./closing ./closing_and_clearing; do
        run -0 bounded yrun -n 2 $wrapper "$TREE/programs/pmi2_client"
        [[ $(sort <<<"$output" | cut -d ' ' -f 1,3 | xargs) == "0/2 from;1= 1/2 from;0=" ]]
    done
}

@test "the port refuses a place that is taken, and drops what is no greeting" {
    run -0 bounded yrun -n 1 bash -c 'ask() { exec {line}<>"/dev/tcp/${PMI_PORT/://}"; echo "$1" >&$line; head -n 1 <&$line; }
        ask "cmd=initack pmiid=77"; ask "cmd=initack"; ask cheese; ask "cmd=initack pmiid=0"; ask "cmd=initack pmiid=0"'
    [[ $output == "cmd=initack"$'\n'"cmd=refused rc=-1 "* ]]
}

@test "to ask whether a place is free does not take it" {
    run -0 bounded yrun -n 1 bash -c 'for command in is_free initack is_free; do
        exec {line}<>"/dev/tcp/${PMI_PORT/://}"; echo "cmd=$command pmiid=0" >&$line; head -n 1 <&$line; done'
    [[ $output == "cmd=initack"$'\n'"cmd=refused rc=-1 "* ]]
}

@test "a PMI-2 abort shows its reason" {
    run -1 bounded yrun -n 2 pmi2_client 'out of; cheese'
    [[ $output == "yrun: rank 1 on "*" aborted with status 1: out of; cheese"* ]]
}

@test "the PMIx server starts only for a job that uses it" {
    run -0 bounded yrun -v -n 2 mpi_hello-mpich
    [[ $output != *PMIx* ]]
    run -0 bounded yrun -v -n 2 mpi_hello-openmpi
    [[ $output == *"PMIx server"* ]]
}

@test "mpi4py runs, also behind a cleared environment" {
    for wrapper in env "env -i OMPI_MCA_btl=^tcp"; do
        # shellcheck disable=SC2086
        run -0 bounded yrun -n 3 $wrapper /usr/bin/python3 -c '
from mpi4py import MPI
ranks = MPI.COMM_WORLD.gather(MPI.COMM_WORLD.rank)
if ranks: print(ranks)'
        [[ $output == "[0, 1, 2]" ]]
    done
}

@test "FindMPI takes our mpiexec from PATH, and ctest runs through it" {
    PATH=$TREE/libexec/yasmin/compat:$PATH
    bounded cmake -S "$BATS_TEST_DIRNAME/find_mpi" -B . -G Ninja
    grep -q "^MPIEXEC_EXECUTABLE:FILEPATH=$TREE/" CMakeCache.txt
    bounded cmake --build .
    bounded ctest --output-on-failure
}
