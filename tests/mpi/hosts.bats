#!/usr/bin/env bats
# Unchanged MPI programs across test hosts.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; variables set by bats

load libraries
SPAWNING='openmpi.*|mpich5' # Debian's MPICH is built on UCX, where it cannot spawn

setup_file() { ! have_mpis || cluster_up 4; }
teardown_file() { cluster_down; }
setup() {
    need_mpis
    enter_cluster
}

# subject MPI "YRUN'S OPTIONS" MODE...: prints the sorted output on one line.
subject() {
    local options
    read -ra options <<<"$2"
    [[ $1 != mpich ]] || options+=(-x SKIP_FINALIZE=1)
    as_user yrun "${options[@]}" "mpi_subject-$1" "${@:3}" >out
    grep -v 'UCX  WARN' out | LC_ALL=C sort | # MPICH 5 warns of its own leaks
        paste -sd '|'
}

@test "PMI-2 carries keys through a tree of agents" {
    run -0 as_user env YASMIN_FANOUT=2 yrun -H node1:2,node2,node3,node4 pmi2_client
    for rank in 0 1 2 3 4; do
        grep -qxF "$rank/5 program=0 from;$(((rank + 1) % 5))= (vector,(0,1,2),(1,3,1))" <<<"$output"
    done
}

@test "ranks form one job and know who shares their host" {
    for mpi in $MPIS; do
        [[ $(subject "$mpi" "-H node1:2,10.77.0.2:2,10.77.0.3:2 -n 4 --map-by node" describe) == "\
0/4 host=node1 shared=2 program=0 universe=6 sum=6|1/4 host=node2 shared=1 program=0 universe=6 sum=6|\
2/4 host=node3 shared=1 program=0 universe=6 sum=6|3/4 host=node1 shared=2 program=0 universe=6 sum=6" ]]
    done
}

@test "Open MPI can fetch addresses on demand" {
    for_only 'openmpi.*'
    for mpi in $MPIS; do
        run -0 as_user yrun -H node1:2,node2 --mca pmix_base_async_modex 1 --mca pmix_base_collect_data 0 "mpi_tour-$mpi"
        [[ ${lines[-1]} == "collectives: ok" ]]
    done
}

@test "a name published on one host is found on another until it is withdrawn" {
    for mpi in $MPIS; do
        [[ $(subject "$mpi" "-H node1,node2" publish) == 'before: unknown|published: tag#0$pier=7$|withdrawn: unknown' ]]
    done
}

@test "an abort on one host ends all with its status, and leaves no file there" {
    for mpi in $MPIS; do
        run -42 as_user yrun -H node1:2,node2:2 "mpi_subject-$mpi" abort 42
        [[ $(grep ^yrun: <<<"$output") == "yrun: rank 3 on node2 aborted with status 42"* ]]
        [[ -z $(as_user --on node1 find /tmp /dev/shm -user tester) ]]
    done
}

@test "Open MPI's files go even when the ranks or their agent are killed" {
    no_files() { [[ -z $(as_user --on node1 find /tmp /dev/shm -user tester) ]]; }
    for_only 'openmpi.*'
    for mpi in $MPIS; do
        run -42 as_user yrun --grace 0 -H node1:2 "mpi_subject-$mpi" abort 42
        no_files
        run -125 as_user yrun -H node1:2 "mpi_subject-$mpi" kill-agent
        eventually no_files
    done
}

@test "a host whose ranks never call MPI_Init does not leave the others waiting" {
    for mpi in $MPIS; do
        run -1 as_user yrun -H node1,node2 -n 1 "mpi_hello-$mpi" : -n 1 true
        [[ $output == *"yrun: rank 1 on node2 exited while other ranks wait for it"* ]]
    done
}

@test "MPI_Comm_spawn fills the free slots, also on hosts that had no rank" {
    for_only "$SPAWNING"
    for mpi in $MPIS; do
        [[ $(subject "$mpi" "-H node1,node2:2,node3,node4 -n 2" spawn 3 "mpi_subject-$mpi") == "\
child 0/3 on node2: 2 parents, \"two words\"|child 1/3 on node3: 2 parents, \"two words\"|\
child 2/3 on node4: 2 parents, \"two words\"|parent 0/2: the children's ranks add up to 3|\
parent 1/2: the children's ranks add up to 3" ]]
    done
}

@test "MPI_Comm_spawn honours the host key, and names what it cannot do" {
    for_only "$SPAWNING"
    for mpi in $MPIS; do
        [[ $(subject "$mpi" "-H node1,node2,node3 -n 1" spawn 1 "mpi_subject-$mpi" host node3) == "child 0/1 on node3"* ]]
        run ! as_user yrun -H node1 "mpi_subject-$mpi" spawn 1 ./missing # MPI's errors are fatal by default
        [[ $output == *"could not spawn: node1: "*missing* ]]
        run -1 as_user yrun -H node1,node2 -n 1 "mpi_subject-$mpi" spawn 1 true
        [[ $output == *"exited while other ranks wait for it"* ]]
    done
}

@test "an MPI_Comm_spawn that fails returns an error, and the next one works" {
    for_only "$SPAWNING"
    for mpi in $MPIS; do
        run -0 --separate-stderr as_user yrun -H node1,node2,nowhere -n 1 "mpi_subject-$mpi" try-spawns \
            true node3 ./missing node2 true nowhere "mpi_subject-$mpi" node2
        [[ $output == *"true on node3: failed"*"./missing on node2: failed"*"true on nowhere: failed"*"on node2: started"* ]]
        [[ $output == *'child 0/1 on node2: 1 parents, "at last"'* ]]
        # shellcheck disable=SC2154 # bats sets $stderr
        [[ $stderr == *"\"node3\" is not one of the job's hosts"*"node2: "*missing*"nowhere: it cannot be reached"* ]]
    done
}

@test "another user's connection to the port is dropped, and the job goes on" {
    for mpi in $MPIS; do
        rm -f port go
        as_user yrun -v -H node1 sh -c 'echo ${PMI_PORT##*:} >port
            until [ -e go ]; do sleep 0.05; done; exec "$0"' "mpi_hello-$mpi" >out 2>log 3>&- &
        eventually test -s port
        run as_root --on node1 setpriv --reuid 4243 bash -c 'exec 4<>"/dev/tcp/127.0.0.1/$0"
            echo cmd=initack pmiid=0 >&4; cat <&4' "$(<port)"
        [[ $output != *cmd=* ]]
        touch go
        wait $!
        [[ $(<out) == "rank 0 of 1 on node1" && $(<log) == *"dropped another user's PMI or PMIx connection"* ]]
    done
}

@test "root is admitted, as a rank behind sudo is" {
    as_user yrun -H node1 sh -c 'echo $PMI_PORT >port; until [ -e go ]; do sleep 0.05; done' 3>&- &
    eventually test -s port
    run -0 as_root --on node1 env PMI_PORT="$(<port)" PMI_ID=0 ring
    touch go
    wait $!
    [[ $output == 'rank 0 got "hello from rank 0"' ]]
}

@test "a Yasmin program runs under MPICH's launcher" {
    for_only 'mpich.*'
    for mpi in $MPIS; do
        run -0 as_user "$(launcher_of "$mpi")" -hosts node1,node2 -n 2 "$TREE/programs/ring"
        [[ $output == *'rank 0 got "hello from rank 1"'* ]]
    done
}

@test "an MPI program uses shared memory across hosts, under yrun and under its own launcher" {
    agrees() {
        run -0 --separate-stderr as_user "$@"
        [[ $(sort <<<"$output" | xargs) == "rank 0 of 2: 400 squares end in 6, and MPI agrees \
rank 1 of 2: 400 squares end in 6, and MPI agrees" ]]
    }
    for mpi in $MPIS; do agrees yrun -H node1,node2 "both_models-$mpi"; done
    for mpi in $(only 'mpich.*'); do
        agrees "$(launcher_of "$mpi")" -hosts node1,node2 -n 2 "$TREE/programs/both_models-$mpi"
    done
    for mpi in $(only 'openmpi.*'); do
        agrees "$(launcher_of "$mpi")" -H node1,node2 --bind-to none "$TREE/programs/both_models-$mpi"
    done
}
