#!/usr/bin/env bats
# yrun under a Slurm that is set up as sites have it, where like_srun.bats cannot ask srun for the answer.
# shellcheck disable=SC2016,SC2089,SC2090 # commands for the ranks' shells

load ../support/scenario
load managers

setup_file() { cluster_up 3 --slurm-site; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

CPUS='echo "$YASMIN_RANK:$(sed -n "s/Cpus_allowed_list:\t//p" /proc/self/status)"'
GPUS='echo "$YASMIN_RANK:$CUDA_VISIBLE_DEVICES"'
STEP='echo "$(hostname):$SLURM_STEP_ID"'

# batch SBATCH_OPTION... <SCRIPT: prints the job's output as one sorted line, and fails if the script does.
batch() {
    rm -f out status
    { echo '#!/bin/bash'; echo "trap 'echo \$? >status' EXIT; set -e"; declare -p CPUS GPUS STEP WHERE; cat; } >script
    eventually queue_is_empty
    as_user "${SUBMIT[@]}" sbatch --quiet -o out "$@" script
    eventually test -s status
    sort out | tr '\n' ' ' | sed 's/ $//'
    return "$(<status)"
}

@test "yrun's own placement options win over the job's" {
    [[ $(batch -n 2 -N 1 <<<'yrun sh -c "$CPUS"') == "0:0 1:1" ]]
    [[ $(batch -n 2 -N 1 <<<'yrun --bind-to none sh -c "$CPUS"') == "0:0-1 1:0-1" ]]
    [[ $(batch -n 2 -N 1 <<<'SLURM_CPU_BIND=map_cpu:1,0 yrun --bind-to core sh -c "$CPUS"') == "0:0 1:1" ]]
    [[ $(batch -n 2 -N 1 --gpus-per-task 1 <<<'yrun -n 1 --gpus-per-rank 2 sh -c "$GPUS"') == "0:0,1" ]]
    [[ $(batch -n 2 -N 1 --gpus-per-task 1 <<<'yrun -x CUDA_VISIBLE_DEVICES=1,0 sh -c "$GPUS"') == "0:1,0 1:1,0" ]]
}

@test "with other counts than the job's, ranks share its CPUs and still have their own GPUs" {
    [[ $(batch -n 4 -N 2 --gpus-per-task 2 <<<'yrun -n 3 sh -c "$GPUS"') == "0:0,1 1:2,3 2:0,1" ]]
    [[ $(batch -n 4 -N 2 <<<'yrun -n 3 sh -c "$CPUS"') == "0:0-1 1:0-1 2:0-1" ]]
    [[ $(batch -n 2 -N 1 --gpus-per-task 1 <<<'yrun -n 3 --oversubscribe sh -c "$GPUS"') == "0:0 1:1 2:0" ]]
    [[ $(batch -n 2 -N 1 --gpus-per-task 1 <<<'yrun --bind-to core sh -c "$GPUS"') == "0:0 1:1" ]]
    [[ $(batch -n 2 -N 1 --gpus-per-task 1 --gpu-bind none <<<'yrun sh -c "$GPUS"') == "0:0,1 1:0,1" ]]
}

@test "the user's choice of GPUs holds on every host, within those that the job has there" {
    [[ $(batch -N 2 --gres gpu:2 <<<'CUDA_VISIBLE_DEVICES=1 yrun --gpus-per-rank 1 sh -c "$GPUS"') == "0:1 1:1" ]]
    [[ $(batch -N 1 -n 2 --gres gpu:2 <<<'CUDA_VISIBLE_DEVICES=1,0 yrun --gpus-per-rank 1 sh -c "$GPUS"') == "0:1 1:0" ]]
    run -125 batch -N 1 --gres gpu:2 <<<'CUDA_VISIBLE_DEVICES=3 yrun --gpus-per-rank 1 true'
    [[ $output == *"the job has 0 here"* ]]
}

@test "Slurm's own list of GPUs says nothing about other hosts" {
    holder=$(as_user sbatch --parsable -w cn2 --gres gpu:2 -o /dev/null --wrap 'touch held; sleep 300')
    eventually test -e held
    run -0 as_user salloc --quiet -w 'cn[1-2]' -N 2 --gres gpu:1 \
        srun --preserve-env -N 1 -n 1 -w cn1 yrun --gpus-per-rank 1 sh -c "$GPUS"
    as_user scancel "$holder"
    [[ $(in_order <<<"$output") == "0:0 1:2" ]]
}

@test "each host has the variables that its prolog sets and unsets, unless the user says otherwise" {
    show='sh -c '\''echo "$SITE_SCRATCH:${SITE_LICENCE-none}:${MINE-none}"'\'
    [[ $(batch -N 2 -n 4 <<<"MINE=1 yrun --ppn 1 $show") == "/scratch/cn1:here:1 /scratch/cn2:none:1" ]]
    [[ $(batch -N 2 <<<"MINE=1 yrun --clean-env $show") == "/scratch/cn1:here:none /scratch/cn2:none:none" ]]
    [[ $(batch -N 2 <<<"yrun -x SITE_SCRATCH=mine -x SITE_LICENCE $show") == "mine:here:none mine:here:none" ]]
    [[ $(batch -N 1 -n 2 <<<'yrun -x SITE_TASK=mine printenv SITE_TASK') == "mine mine" ]]
}

@test "srun keeps the variables that it needs, and ranks get neither the agents' secret nor their step's shape" {
    mkdir bin
    printf '#!/bin/sh\nenv >srun.env\nexec %s "$@"\n' "$(as_user sh -c 'command -v srun')" >bin/srun
    chmod +x bin/srun
    run -0 batch -N 2 -n 4 <<<'PATH=$PWD/bin:$PATH SLURM_SACK_SOCKET=/run/sack SLURM_LABELIO=1 yrun --ppn 1 env'
    grep -x SLURM_SACK_SOCKET=/run/sack srun.env
    [[ $(<srun.env) != *SLURM_LABELIO* ]]
    [[ $output == *" SLURM_LABELIO=1 "*" SLURM_TASKS_PER_NODE=2(x2) "* ]]
    [[ $output != *CALL_BACK* && $output != *SLURM_NTASKS_PER_NODE* && $output != *SLURM_CPU_BIND* ]]
}

@test "every task stays until the ranks have ended, so that no epilog runs early" {
    printf '#!/bin/sh\ntouch %s/epilog.$SLURM_PROCID\n' "$PWD" >epilog
    chmod +x epilog
    [[ $(batch -N 1 -n 2 <<<'SLURM_TASK_EPILOG=$PWD/epilog yrun sh -c "sleep 0.5; ls -d epilog*"') == "epilog epilog" ]]
    eventually test -e epilog.0 -a -e epilog.1
}

@test "a task that its prolog fails ends the launch" {
    printf '#!/bin/sh\n[ $SLURM_LOCALID = 0 ] || kill -9 $SLURM_TASK_PID\n' >prolog
    chmod +x prolog
    run -125 batch -N 1 -n 2 <<<'SLURM_TASK_PROLOG=$PWD/prolog yrun true'
    [[ $output == "yrun: cannot reach cn1: "*"task 1"* ]]
}

@test "started by srun, yrun stays in that step" {
    [[ $(batch -N 3 -n 6 <<<'srun --exact -N 1 -n 1 -w cn3 yrun sh -c "$STEP"') == "node3:0" ]]
    [[ $(batch -N 3 -n 6 <<<'srun --exact -N 1 -n 1 -c 2 -w cn3 yrun -n 2 sh -c "$STEP"') == "node3:0 node3:0" ]]
    [[ $(batch -N 3 -n 6 <<<'srun -N 2 -n 2 -w cn[2-3] sh -c "[ \$SLURM_PROCID = 1 ] || yrun hostname"') == "node2 node3" ]]
    run -125 batch -N 3 <<<'srun -N 1 -n 1 -w cn3 yrun -H cn1 true'
    [[ $output == *"cn1 is not in this job's allocation"* ]]
}

@test "a shell of srun --pty has the whole job, but the steps that it starts do not" {
    printf 'yrun hostname >whole; srun --overlap --cpu-bind=none -N 1 -n 1 -w cn2 yrun hostname >part\n' >commands
    eventually queue_is_empty
    as_user salloc --quiet -N 3 script -qec 'srun -N 1 -n 1 --pty bash commands' /dev/null
    [[ $(in_order <whole) == "node1 node2 node3" && $(<part) == node2 ]]
}

@test "a job inherits nothing from the step in which it was submitted" {
    SUBMIT=(env SLURM_NTASKS=1 SLURM_CPUS_PER_TASK=16 SLURM_STEP_ID=0 SLURM_STEP_NODELIST=cn1 SLURM_STEP_TASKS_PER_NODE=1
        'SLURM_CPU_BIND=quiet,mask_cpu:0x40' SLURM_CPU_BIND_VERBOSE=quiet SLURM_CPU_BIND_TYPE=mask_cpu: SLURM_CPU_BIND_LIST=0x40)
    [[ $(batch -N 3 <<<'yrun sh -c "$WHERE"') == "0:node1 1:node2 2:node3" ]]
}

@test "SLURM_HOSTFILE gives the order of ranks, however it was saved" {
    printf '\xef\xbb\xbf# order\r\ncn2 \r\n\r\ncn1*2\r\ncn2' >order
    [[ $(batch -N 2 -n 4 <<<'SLURM_HOSTFILE=order yrun sh -c "$WHERE"') == "0:node2 1:node1 2:node1 3:node2" ]]
}

@test "hosts go by their own names as well as Slurm's" {
    [[ $(batch -N 2 <<<'yrun -H localhost hostname; yrun -H "$(hostname)" hostname') == "node1 node1" ]]
    [[ $(batch -N 3 <<<'srun hostname >hosts; yrun -f hosts --exclude node2 hostname') == "node1 node3" ]]
    [[ $(batch -N 2 <<<'yrun --torch-env sh -c "getent hosts \$MASTER_ADDR | cut -d \" \" -f 1"') == "10.77.0.1 10.77.0.1" ]]
    [[ $(batch -N 2 <<<'MASTER_ADDR=mine yrun --torch-env printenv MASTER_ADDR') == "mine mine" ]]
    [[ $(batch -N 2 <<<'yrun --via ssh hostname') == "node1 node2" ]]
    run -125 batch -N 2 <<<'yrun -H node3 true'
    [[ $output == "yrun: node3 is not in this job's allocation" ]]
}

@test "a Yasmin program and an MPI program each run as one job" {
    run -0 batch -N 2 -n 4 <<<'yrun ring | wc -l; yrun mpi_subject-openmpi describe | grep -c "^./4 host="'
    [[ $output == "4 4" ]]
}
