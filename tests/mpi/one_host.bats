#!/usr/bin/env bats
# Unchanged MPI programs on this machine.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; variables set by bats

load libraries

setup() { enter_this_machine; }

@test "the tour of send modes, non-blocking calls and collectives passes, and yrun says nothing" {
    for mpi in $MPIS; do
        run -0 bounded yrun -n 3 "mpi_tour-$mpi"
        ((${#lines[@]} == 6 && $(grep -c ': ok$' <<<"$output") == 6))
    done
}

@test "each program of a job knows its number, also behind a wrapper script" {
    printf '#!/bin/sh\nexec 3>/dev/null 9>/dev/null\n"$@"\nexit\n' >wrapper
    chmod +x wrapper
    for mpi in $MPIS; do
        run -0 bounded yrun -H localhost:5 -n 1 "mpi_subject-$mpi" describe : -n 2 ./wrapper "mpi_subject-$mpi" describe
        [[ $(sort <<<"$output" | cut -d ' ' -f 1,3- | xargs) == "0/3 shared=3 program=0 universe=5 sum=3 \
1/3 shared=3 program=1 universe=5 sum=3 2/3 shared=3 program=1 universe=5 sum=3" ]]
    done
}

@test "MPI_Abort ends the job with its status, and leaves no file" {
    mkdir scratch
    for mpi in $MPIS; do
        TMPDIR=$PWD/scratch run -42 bounded yrun -n 3 "mpi_subject-$mpi" abort 42
        [[ $(grep ^yrun: <<<"$output") == "yrun: rank 2 on "*" aborted with status 42"* ]]
        [[ -z $(ls scratch) ]]
    done
}

@test "a rank that exits after MPI_Init ends the job, with its own status if it has one" {
    for mpi in $MPIS; do
        run -1 bounded yrun -n 2 "mpi_subject-$mpi" exit 0
        [[ $output == *"yrun: rank 1 on "*" exited without finalizing"* ]]
        run -3 bounded yrun -n 2 "mpi_subject-$mpi" exit 3
    done
}

@test "a rank that fails after MPI_Finalize sets the status, and the others finish" {
    for mpi in $MPIS; do
        rm -f go log
        bounded yrun -n 3 "mpi_subject-$mpi" fail-late go >out 2>log &
        eventually grep -q "^yrun: rank 2 on .* exited with status 7 after finalizing; the others may finish" log
        touch go
        wait $! && status=0 || status=$?
        [[ $status == 7 && $(xargs <out) == "saved saved" ]]
    done
}

@test "a rank that fails between two programs does not leave the others waiting in the second" {
    for mpi in $MPIS; do
        run -3 bounded yrun -n 2 sh -c '"$0" count; [ $PMI_RANK = 0 ] || exit 3; "$0" count' "mpi_subject-$mpi"
        [[ $output == *"yrun: rank 1 on "*" exited while other ranks wait for it"* ]]
        run -0 bounded yrun -n 2 sh -c '"$0" count && "$0" count' "mpi_subject-$mpi"
        [[ $output == $'2 ranks\n2 ranks' ]]
    done
}

@test "a rank that exits before MPI_Init or sci_init does not leave the others waiting" {
    for mpi in $MPIS; do
        run -1 bounded yrun --keep-going -n 2 "mpi_hello-$mpi" : -n 1 true
        [[ $output == *"yrun: rank 2 on "*" exited while other ranks wait for it"* ]]
    done
    run -1 bounded yrun -n 2 ring : -n 1 true
    [[ $output == *"yrun: rank 2 on "*" exited while other ranks wait for it"* ]]
}

@test "sessions make communicators, of all ranks and of some" {
    for_only 'mpich5|openmpi5'
    if [[ $MPIS == openmpi5 ]]; then # it needs a server with PMIx 5, so ours gets the library that came with it
        ln -s "$CONDA_ROOT"/openmpi5/lib/lib{pmix,event,hwloc,xml2,iconv,icu}*.so.* .
        export LD_LIBRARY_PATH=$PWD
    fi
    for mpi in $MPIS; do
        run -0 bounded yrun -n 3 "mpi_subject-$mpi" session
        [[ $(sort <<<"$output" | xargs) == "all: 3 all: 3 all: 3 some: 2 some: 2" ]]
    done
}
