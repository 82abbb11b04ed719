#!/usr/bin/env bats
# How each resource manager's variables become hosts. Nothing is started.

load ../support/scenario

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# plan VARIABLE=VALUE...: each host with its number of ranks.
plan() { bounded env "$@" yrun --dry-run app | cut -d ' ' -f 2 | uniq -c | awk '{ print $2 ":" $1 }' | xargs; }

@test "Slurm: uneven counts, CPUs per task, and a shell that runs in a smaller step" {
    nodes='SLURM_JOB_NODELIST=a[08-10],b'
    [[ $(plan "$nodes" SLURM_TASKS_PER_NODE='2(x3),1' SLURM_JOB_CPUS_PER_NODE='8(x4)') == "a08:2 a09:2 a10:2 b:1" ]]
    [[ $(plan "$nodes" SLURM_JOB_CPUS_PER_NODE='8(x3),4' SLURM_CPUS_PER_TASK=4) == "a08:2 a09:2 a10:2 b:1" ]]
    [[ $(plan "$nodes" SLURM_JOB_CPUS_PER_NODE='2(x4)' SLURM_NTASKS=3) == "a08:2 a09:1" ]]
    [[ $(plan "$nodes" SLURM_JOB_CPUS_PER_NODE='2(x4)' SLURM_TASKS_PER_NODE=1 SLURM_NTASKS=1) == "a08:2 a09:2 a10:2 b:2" ]]
}

@test "Slurm: a heterogeneous job, and PBS's variables beside its own" {
    [[ $(plan SLURM_JOB_NODELIST=a SLURM_TASKS_PER_NODE=1 PBS_NODEFILE=absent \
        SLURM_JOB_NODELIST_HET_GROUP_0=a SLURM_TASKS_PER_NODE_HET_GROUP_0=1 \
        SLURM_JOB_NODELIST_HET_GROUP_1='b[1-2]' SLURM_TASKS_PER_NODE_HET_GROUP_1='3(x2)') == "a:1 b1:3 b2:3" ]]
}

@test "CCS: the node file, the mapping or the list of nodes" {
    printf 'a\na\nb\n' >nodes
    [[ $(plan CCS_REQID=1 CCS_NODEFILE=nodes CCS_NODES='a b') == "a:2 b:1" ]]
    mapping=a-1:=1:ncpus=2:mem=4194304k,a-2:=2:ompthreads=2:ncpus=4,a-1:=1:ncpus=1,a-3:=1:mpiprocs=2:ncpus=16
    [[ $(plan CCS_REQID=1 CCS_MAPPING=$mapping CCS_NODES='a-1 a-2 a-3') == "a-1:3 a-2:4 a-3:2" ]]
    [[ $(plan CCS_REQID=1 CCS_NODES='a b') == "a:1 b:1" ]]
}

@test "PBS, LSF and Grid Engine" {
    samples=$SOURCE_DIR/hostfiles/samples
    for variable in PBS_NODEFILE="$samples/pbs.hosts" LSB_DJOB_HOSTFILE="$samples/pbs.hosts" \
        LSB_MCPU_HOSTS='node1 4 node2 4 node3 1 ' PE_HOSTFILE="$samples/gridengine.hosts"; do
        [[ $(plan "$variable") == "node1:4 node2:4 node3:1" ]]
    done
}

@test "a damaged allocation is refused, and its variable named" {
    refuses() {
        run -125 bounded env "${@:2}" yrun --dry-run app
        [[ $output == "yrun: $1"* ]]
    }
    refuses SLURM_TASKS_PER_NODE: SLURM_JOB_NODELIST=a SLURM_TASKS_PER_NODE='2(x999999999)'
    refuses 'SLURM_JOB_NODELIST names 2 hosts' SLURM_JOB_NODELIST=a,b SLURM_TASKS_PER_NODE=2
    refuses 'PBS_NODEFILE: cannot read absent' PBS_NODEFILE=absent
    refuses LSB_MCPU_HOSTS: LSB_MCPU_HOSTS='a 2 b'
    refuses CCS_MAPPING: CCS_REQID=1 CCS_MAPPING=a:=1:ncpus=many
}

@test "a manager's starter needs its allocation" {
    run -125 bounded yrun --via slurm -H a true
    [[ $output == *"only inside an allocation"* ]]
}
