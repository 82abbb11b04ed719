#!/usr/bin/env bats
# yrun inside allocations of a real Slurm, on hosts whose sshd is stopped.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells; bats's $stderr

load ../support/scenario
load managers

setup_file() {
    cluster_up 4 --slurm
    ((EUID == 0)) || return 0
    cat "$TESTBED_DIR"/hosts/node*/sshd.pid | xargs kill
}
teardown_file() { cluster_down; }
setup() { enter_cluster; }

allocate() { eventually queue_is_empty && as_user salloc --quiet "$@"; }

# start_lingering: a batch job of two ranks that stay. Sets $job.
start_lingering() {
    printf '#!/bin/sh\nyrun sh -c %s\necho "status $?"\n' "${LINGER@Q}" >script
    job=$(as_user sbatch --parsable -N 2 -n 2 -o out script)
    eventually have_started 2
}

@test "hosts and uneven counts come from the allocation, and one step starts them all" {
    run -0 --separate-stderr allocate -N 3 -n 5 -m cyclic yrun sh -c "$WHERE; echo step \$SLURM_STEP_ID >&2"
    [[ $(in_order <<<"$output") == "$(allocate -N 3 -n 5 -m cyclic srun sh -c 'echo "$SLURM_PROCID:$(hostname)"' | in_order)" ]]
    [[ $(sort -u <<<"$stderr") == "step 0" ]]
}

@test "Slurm's variables describe the rank, not its agent" {
    run -0 allocate -N 2 --ntasks-per-node 2 -c 3 yrun sh -c 'echo $SLURM_PROCID:$SLURM_LOCALID:$SLURM_NODEID:$SLURM_NTASKS:$SLURMD_NODENAME:$SLURM_CPUS_ON_NODE'
    [[ $(in_order <<<"$output") == "0:0:0:4:node1:6 1:1:0:4:node1:6 2:0:1:4:node2:6 3:1:1:4:node2:6" ]]
}

@test "one rank on each host gets every GPU that the job has there, however it asked for them" {
    count='echo "$(hostname):$(echo "$CUDA_VISIBLE_DEVICES" | tr , " " | wc -w)"'
    for request in "--gres gpu:2 -n 2" "--gpus-per-task 1 -n 4 --ntasks-per-node 2"; do
        read -ra options <<<"$request"
        run -0 allocate -w 'node[1-2]' "${options[@]}" yrun --ppn 1 sh -c "$count"
        [[ $(in_order <<<"$output") == "node1:2 node2:2" ]]
    done
    run -0 allocate -w 'node[1-2]' -N 2 -n 4 --gpus 7 yrun --ppn 1 sh -c "$count"
    [[ $(cut -d : -f 2 <<<"$output" | in_order) == "3 4" ]]
    run -0 allocate -N 2 -n 5 --gpus-per-task 1 yrun --gpus-per-rank 1 sh -c 'echo "$(hostname):$CUDA_VISIBLE_DEVICES"'
    [[ $(sort -u <<<"$output" | grep -c ':[0-9]$') == 5 ]]
}

@test "a Yasmin program and MPI programs each run as one job" {
    run -0 allocate -N 2 -n 3 yrun ring
    ((${#lines[@]} == 3))
    for mpi in mpich openmpi; do
        options=()
        [[ $mpi != mpich ]] || options=(-x SKIP_FINALIZE=1)
        run -0 allocate -N 2 --ntasks-per-node 1 yrun "${options[@]}" "mpi_subject-$mpi" describe
        [[ $(grep host= <<<"$output" | in_order) == "0/2 host=node1 "*" 1/2 host=node2 "*sum=1 ]]
    done
}

@test "a batch script needs no option, whatever it tells srun" {
    printf '#!/bin/sh\nexport SLURM_LABELIO=1 SLURM_EXACT=1\necho piped | yrun --stdin all cat\nyrun sh -c "exit 3"\n' >script
    run -3 as_user sbatch --wait -N 2 -n 2 --mem 100 -o out script
    [[ $(head -n 2 out | xargs) == "piped piped" ]]
}

@test "two jobs in one allocation run at once" {
    meet='touch "$0.$YASMIN_RANK"; until [ -e "$1.0" ] && [ -e "$1.1" ]; do sleep 0.05; done'
    allocate -N 2 -n 2 --mem 100 bash -c 'yrun sh -c "$0" a b & first=$!; yrun sh -c "$0" b a && wait $first' "$meet"
}

@test "a job may use part of the allocation, but nothing outside it" {
    run -0 allocate -N 3 --ntasks-per-node 2 yrun -H node3:2,node1 sh -c "$WHERE"
    [[ $(in_order <<<"$output") == "0:node3 1:node3 2:node1" ]]
    run -125 allocate -N 2 yrun -H node4 true
    [[ $output == "yrun: node4 is not in this job's allocation" ]]
    run -125 allocate -N 2 -n 2 yrun -n 3 true
    [[ $output == *--oversubscribe ]]
    run -0 allocate -N 2 -n 2 yrun -n 3 --oversubscribe echo rank
    ((${#lines[@]} == 3))
}

@test "the hosts are asked for their sockets through Slurm too" {
    run -0 allocate -N 2 yrun --map-by ppr:1:socket hostname
    [[ $(sort -u <<<"$output" | xargs) == "node1 node2" ]]
}

@test "a heterogeneous job is one job" {
    run -0 allocate -N 1 -n 1 -w node1 : -N 2 --ntasks-per-node 2 -w 'node[2-3]' yrun sh -c "$WHERE"
    [[ $(in_order <<<"$output") == "0:node1 1:node2 2:node2 3:node3 4:node3" ]]
}

@test "scancel ends every rank and descendant" {
    start_lingering
    as_user scancel "$job"
    eventually have_all_ended
}

@test "cancelling only the step ends yrun with a failure" {
    start_lingering
    as_user scancel "$job.0"
    eventually have_all_ended
    eventually grep -q '^status [1-9]' out
    grep -q '^yrun: ' out
}

@test "kill -9 of yrun ends the ranks and the step" {
    printf '#!/bin/sh\nyrun sh -c %s & echo $! >yrun.pid\nsleep 300\n' "${LINGER@Q}" >script
    job=$(as_user sbatch --parsable -N 2 -n 2 -o out script)
    eventually have_started 2
    kill -9 "$(<yrun.pid)"
    eventually have_all_ended
    step_is_over() { ! as_user squeue --steps --noheader -o %i | grep -qx "$job.0"; }
    eventually step_is_over
    as_user scancel "$job"
}

@test "behind a firewall, agents connect back on a port of YASMIN_PORTS" {
    as_root nft 'add table inet wall; add chain inet wall input { type filter hook input priority 0; };
        add rule inet wall input tcp dport 20001 reject with tcp reset'
    run -125 allocate -N 2 env YASMIN_PORTS=20001 yrun true
    [[ $output == *"cannot connect to port 20001"*firewall* && ${#lines[@]} == 1 ]]
    allocate -N 2 env YASMIN_PORTS=20002 yrun true
}

@test "a host without yrun is named in Slurm's words" {
    as_root --on node2 mount -t tmpfs none "$TREE/bin"
    run allocate -N 2 yrun true
    as_root --on node2 umount "$TREE/bin"
    [[ $status == 125 && $output == "yrun: cannot reach node2: "*"No such file"* && ${#lines[@]} == 1 ]]
}

@test "an allocation that is over is refused in Slurm's words" {
    run -125 as_user env SLURM_JOB_ID=9999 SLURM_JOB_NODELIST=node1 SLURM_TASKS_PER_NODE=1 yrun true
    [[ $output == *srun:*9999* ]]
}
