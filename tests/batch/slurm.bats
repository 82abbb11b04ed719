#!/usr/bin/env bats
# srun, the SPANK plugin and yasmin submit against a real Slurm, on hosts that refuse ssh.
# shellcheck disable=SC2016 # commands for the tasks' shells

load ../support/scenario
load submit
export MANAGER=slurm

setup_file() {
    cluster_up 2 --slurm
    ((EUID == 0)) || return 0
    rm "$CLUSTER_HOME/.ssh/authorized_keys"
    echo "optional $TREE/lib/slurm/yasmin.so link-timeout=77s spin=5us" \
        >"$TESTBED_DIR/slurm/plugstack.conf.d/yasmin.conf"
}
teardown_file() { cluster_down; }
setup() { enter_cluster; }

SETTINGS='echo "${PMI_FD:+pmi} timeout=$YASMIN_LINK_TIMEOUT spin=$YASMIN_SPIN"'

@test "srun --mpi=pmi2 runs a Yasmin program as one job" {
    run -0 as_user srun --mpi=pmi2 -N 2 -n 3 ring
    ((${#lines[@]} == 3))
}

@test "under a plain srun a Yasmin program stops with the cure" {
    run ! as_user srun -N 2 -n 2 ring
    [[ $output == *--mpi=pmi2* ]]
}

@test "srun --yasmin works whatever the default MPI type" {
    run -0 as_user env SLURM_MPI_TYPE=none srun --yasmin -N 2 -n 3 ring
    ((${#lines[@]} == 3))
    run -0 as_user srun --yasmin --mpi=none sh -c "$SETTINGS"
    [[ $output == " timeout=77s spin=5us" ]]
}

@test "an option wins over the environment, and that over the site's default" {
    run -0 as_user env YASMIN_SPIN=6us YASMIN_LINK_TIMEOUT=1s srun --yasmin-link-timeout=9s sh -c "$SETTINGS"
    [[ $output == "pmi timeout=9s spin=6us" ]]
}

@test "sbatch --yasmin and salloc --yasmin reach each srun inside" {
    printf '#!/bin/sh\n#SBATCH --yasmin-spin=7us\nsrun sh -c %q\nsrun -n 2 ring\n' "$SETTINGS" >job
    id=$(as_user sbatch --parsable --yasmin -N 2 -o out job)
    has_ended() { [[ $(as_user yasmin query "$id") == *" "* ]]; }
    eventually has_ended
    [[ $(head -n 1 out) == "pmi timeout=77s spin=7us" && $(grep -c "hello from" <out) == 2 ]]
    run -0 as_user salloc --quiet --yasmin srun sh -c "$SETTINGS"
    [[ $output == "pmi timeout=77s spin=5us" ]]
}

@test "the plugin leaves other jobs alone, even one whose program takes --yasmin" {
    run -0 as_user srun sh -c "$SETTINGS" sh --yasmin
    [[ $output == " timeout= spin=" ]]
}

@test "srun --help lists an option for every setting" {
    run -0 as_user srun --help
    (($(grep -c -- --yasmin- <<<"$output") == $(grep -c ^YASMIN_SETTING "$SOURCE_DIR/runtime/settings/settings.def")))
}

@test "a wrong value or a wrong line in plugstack.conf drains no node" {
    run ! as_user srun --yasmin-spin=soon -N 2 ring
    [[ $output == *YASMIN_SPIN* ]]
    conf=$TESTBED_DIR/slurm/plugstack.conf.d/yasmin.conf
    sed -i 's/$/ colour=red/' "$conf"
    run as_user srun --yasmin true
    sed -i 's/ colour=red//' "$conf"
    [[ $status == 0 && $output == *colour=red* ]]
    [[ -z $(as_user sinfo --noheader --states=drain,down --Node) ]]
}

@test "a submitted job runs on its nodes, and --wait ends with its status" {
    runs_on_its_nodes_and_ends_with_the_status
}

@test "submitted Yasmin and MPI programs run as one job" {
    for mpi in mpich openmpi; do
        submit --nodes 2 --wait -o out -- "mpi_hello-$mpi"
        [[ $(sort out | xargs) == "rank 0 of 2 on node1 rank 1 of 2 on node2" ]]
    done
    submit --nodes 2 --ppn 2 --wait -o out -- ring
    (($(wc -l <out) == 4))
}

@test "odd names, paths and arguments stay text" { keeps_text_as_text; }

@test "an array runs once for each index" { runs_an_array; }

@test "a job can be queried and cancelled" { cancels_a_job RUNNING; }

@test "yasmin stacks takes the id on the login node" { shows_stacks_by_the_id; }

are_up() { [[ $(grep -cs up out) == "$1" ]]; }

@test "yasmin stacks takes a part of an array, and names the parts when it must" {
    id=$(submit --array 1-2 --ppn 2 --gpus-per-rank 1 -o out -- sh -c 'echo up; exec sleep 100')
    eventually are_up 4
    run -125 as_user yasmin stacks "$id"
    [[ $output == *"name one, as in ${id}_"[12] ]]
    run -0 as_user yasmin stacks "${id}_1"
    [[ $output == "ranks 0-1:"*sleep* ]]
    as_user yasmin cancel "$id"
}

@test "yasmin stacks takes any component of a heterogeneous job" {
    id=$(as_user sbatch --parsable -o out -n 1 : -n 1 --wrap 'yrun sh -c "echo up; exec sleep 100"')
    eventually are_up 2
    for component in "$id" $((id + 1)); do
        run -0 as_user yasmin stacks "$component"
        [[ $output == "ranks 0-1:"*sleep* ]]
    done
    as_user yasmin cancel "$id"
}

@test "each rank gets GPUs of its own, in the partition that was asked for" {
    submit --wait --nodes 2 --ppn 2 --gpus-per-rank 2 --partition main -o out -- \
        sh -c 'echo $SLURM_JOB_PARTITION; echo "$CUDA_VISIBLE_DEVICES" | tr , "\n" | sed "s/^/$(hostname):/"'
    [[ $(sort -u out | xargs) == "main $(echo node{1,2}:{0..3})" && $(wc -l <out) == 12 ]]
}

@test "an array with %1 runs one part at a time, and its parts share a file" {
    submit --wait --array 1-3%1 -o out -- sh -c 'mkdir alone && sleep 0.5 && rmdir alone && echo $SLURM_ARRAY_TASK_ID'
    [[ $(sort out | xargs) == "1 2 3" ]]
}

@test "a job empties its files, but not again after a requeue, and --wait waits for the last run" {
    echo old | as_user tee out 'the errors' log >/dev/null
    submit --wait -o out -e 'the errors' --yrun=-o --yrun=log -- sh -c \
        'echo run ${SLURM_RESTART_COUNT:-0} | tee /dev/stderr; [ -z "$SLURM_RESTART_COUNT" ] || exit 3; sleep 100' \
        >id 3>&- &
    waiter=$!
    eventually grep -q run 'the errors'
    [[ ! -s out ]]
    echo first >>out
    as_user scontrol requeue "$(<id)"
    is_pending() { [[ $(as_user yasmin query "$(<id)") == PENDING ]]; }
    eventually is_pending
    sleep 1 # nodes refuse a job in the second in which they killed it
    as_root scontrol update "job=$(<id)" starttime=now # or it would wait for two minutes
    wait "$waiter" || ended=$?
    ((ended == 3))
    [[ $(<out) == first && $(xargs <log) == "run 0 run 1" ]]
    [[ $(grep -e ^run -e old 'the errors' | xargs) == "run 0 run 1" ]]
}

@test "the manager is found without --to, and its refusal is shown" {
    run -125 as_user yasmin submit --partition nowhere -- true
    [[ $output == "yasmin: sbatch refused: "*"invalid partition specified: nowhere"* ]]
    run -125 as_user yasmin cancel 99999
    [[ $output == *"Invalid job id"* ]]
}
