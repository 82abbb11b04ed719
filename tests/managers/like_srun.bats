#!/usr/bin/env bats
# Runs srun and then yrun in each job of srun_cases.txt, and compares all that their tasks and ranks see.
# With RECORD=FILE it adds to that file what slurm_test.cpp replays.
# shellcheck disable=SC2016 # commands for the job's shell

load ../support/scenario
load managers

setup() { ((EUID == 0)) || skip "test hosts need root"; }
teardown() { cluster_down; }

write_job() {
    cp "$BATS_TEST_DIRNAME/task_view" .
    printf '%s\n' node2 node1 node2 node1 node1 >order
    cat >job <<'END'
#!/bin/bash
mkdir "$1/srun" "$1/yrun"
env | grep -E '^SLURM' | sort >"$1/variables"
scontrol --details show job "$SLURM_JOB_ID" >"$1/shown"
# A plain srun takes the first component only, and from 22.05 to 23.02 overlooks --cpus-per-task.
options=()
for ((group = 0; group < ${SLURM_HET_SIZE:-1}; group++)); do
    cpus=SLURM_CPUS_PER_TASK${SLURM_HET_SIZE:+_HET_GROUP_$group}
    ((group == 0)) || options+=(:)
    options+=(${SLURM_HET_SIZE:+--het-group=$group} ${!cpus:+--cpus-per-task=${!cpus}})
done
srun "${options[@]}" ./task_view "$1/srun" && yrun ./task_view "$1/yrun"
echo $? >"$1/status"
END
}

# record FOLDER CASE
record() {
    echo "job $2"
    grep -E '^SLURM_(JOB_(ID|NODELIST|CPUS)|.*TASK[S_]|.*_TASK=|DIST|ARBITRARY|GPU|TRES|STEP)' "$1/variables" |
        grep -vE '_PACK_GROUP_|_PID='
    grep -E '^JobId=| Nodes=' "$1/shown" | sed 's/^/shown /'
    for ((task = 0; task < $(find "$1/srun" -type f | wc -l); task++)); do
        echo "task $(sed -n 's/^SLURMD_NODENAME=//p' "$1/srun/$task") $(sed -n 's/^CUDA_VISIBLE_DEVICES=//p' "$1/srun/$task")"
    done | sed 's/ $//'
    echo
}

# compare CLUSTER: runs its cases, and shows every difference before it fails.
compare() {
    local words variables folder cases=0 failures=0
    enter_cluster
    write_job
    while read -ra words <&4; do
        [[ ${words[0]:-} == "$1" ]] || continue
        cases=$((cases + 1)) variables=() folder=$(as_user mktemp -d -p .)
        set -- "$1" "${words[*]:1}"
        words=("${words[@]:1}")
        while [[ ${words[0]} != -* ]]; do variables+=("${words[0]}") words=("${words[@]:1}"); done
        eventually queue_is_empty
        as_user env "${variables[@]}" sbatch --quiet -o "$folder/log" "${words[@]}" job "$folder"
        eventually test -s "$folder/status"
        [[ ! -v RECORD ]] || record "$folder" "$2" >>"$RECORD"
        if [[ $(<"$folder/status") != 0 || ! -s $folder/srun/0 ]] || ! diff -r "$folder"/{srun,yrun}; then
            echo "^^^ $2: $(<"$folder/log")"
            failures=$((failures + 1))
        fi
    done 4<"$BATS_TEST_DIRNAME/srun_cases.txt"
    ((cases > 0 && failures == 0))
}

@test "where Slurm binds tasks and has a prolog" {
    # With proctrack/pgid, each srun takes seconds to end.
    cluster_up 3 --slurm-site --slurm-conf SelectTypeParameters=CR_Core --slurm-conf ProctrackType=proctrack/linuxproc \
        --slurm-conf 'NodeName=cn[1-2] NodeHostname=node[1-2] CoresPerSocket=2 Gres=gpu:4' \
        --slurm-conf 'NodeName=cn3 NodeHostname=node3 ThreadsPerCore=2 Gres=gpu:4'
    compare site
}

@test "where Slurm binds nothing" {
    cluster_up 3 --slurm
    compare plain
}
