#!/usr/bin/env bats
# What happens to a job of Slurm's reaches the ranks under yrun as it does under srun. PROCTRACK names the
# plugin with which Slurm finds a step's processes.
# shellcheck disable=SC2016 # events, which signal_event expands

load ../support/scenario
load managers

# NAME | HOW | #SBATCH --signal | EVENT, as signal_event takes them
EVENTS='steps-usr1|script||scancel -s USR1 $job; arrives USR1
steps-int|script||scancel -s INT $job; arrives INT
steps-real-time|salloc||scancel -s 40 $job; arrives RTMIN+6
batch|exec||scancel --batch -s USR1 $job; arrives USR1
full|exec||scancel --full -s USR1 $job; arrives USR1
trap|script||scancel --batch -s USR1 $job; arrives USR1
warning|script|USR1@300|scontrol update job=$job timelimit=5; arrives USR1
batch-warning|exec|B:USR1@300|scontrol update job=$job timelimit=5; arrives USR1
save-usr2|salloc||scancel -s USR2 $job; arrives USR2
save-term|script||scancel -s TERM $job; arrives TERM
cancel-salloc|salloc||scancel $job; arrives TERM
cancel-exec|exec||scancel $job; arrives TERM
cancel-trap|script||scancel $job; arrives TERM
time-limit|exec||scontrol update job=$job endtime=now+1; arrives TERM
kill-step|salloc||scancel $job.0; await test -s status
cancel-suspended|salloc||scontrol suspend $job; await are_stopped 6; scancel $job; await test -s status
stop|salloc||scancel -s STOP $job; stays_stopped; scancel -s CONT $job
stop-batch|exec||scancel --batch -s STOP $job; sleep 4; scancel --batch -s CONT $job
suspend-salloc|salloc||scontrol suspend $job; stays_stopped; scontrol resume $job
suspend-exec|exec||scontrol suspend $job; stays_stopped; scontrol resume $job
suspend-script|script||scontrol suspend $job; stays_stopped; scontrol resume $job'

# start_event NAME LAUNCHER HOW SIGNAL EVENT: leaves NAME.LAUNCHER/result.
start_event() {
    as_user mkdir "$1.$2"
    (
        cd "$1.$2" || exit
        LIMIT=200 as_root env ${4:+"SBATCH_SIGNAL=$4"} "$TREE/signal_event" "$2" "$3" "$5" >report || :
        mv report result
    ) </dev/null >/dev/null 2>"$1.$2.err" 3>&- &
}

# All jobs run at once, since most of their time is waiting.
setup_file() {
    cluster_up 3 --slurm-conf "ProctrackType=proctrack/${PROCTRACK:-pgid}" --slurm-conf KillWait=100 \
        --slurm-conf 'NodeName=node[1-3] CPUs=128'
    ((EUID == 0)) || return 0
    install -m 755 "$BATS_TEST_DIRNAME/signal_event" "$TREE"
    cd "$CLUSTER_HOME" || return
    while IFS='|' read -r name how signal event; do
        for launcher in srun yrun; do start_event "$name" $launcher "$how" "$signal" "$event"; done
    done <<<"$EVENTS"
    start_event cancel-plain yrun plain '' 'scancel $job; arrives TERM'
    start_event batch-term yrun exec '' 'scancel --batch -s TERM $job; arrives TERM'
    start_event submit yrun submit '' 'scontrol update job=$job timelimit=5; arrives USR1'
    OUTER='yrun -n 1' start_event nested-usr1 yrun salloc '' 'scancel -s USR1 $job; arrives USR1'
    OUTER='yrun -n 1' start_event nested-term yrun salloc '' 'scancel -s TERM $job; arrives TERM'
    start_event batch-urg yrun exec '' 'scancel --batch -s URG $job; arrives URG'
}
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# gives NAME PATTERN: under yrun, which loses no host.
gives() {
    local folder=$CLUSTER_HOME/$1.yrun
    LIMIT=210 eventually test -e "$folder/result"
    tail "$folder"/{result,out} "$folder.err"
    # shellcheck disable=SC2053
    [[ $(<"$folder/result") == $2 && $(<"$folder/out") != *lost* ]]
}

# both_give NAME PATTERN: and the same under srun.
both_give() {
    gives "$@"
    LIMIT=210 eventually test -e "$CLUSTER_HOME/$1.srun/result"
    diff "$CLUSTER_HOME/$1".{s,y}run/result
}

everybody_got() { echo child{0..2}:"$1" rank{0..2}:"$1"; }
saved_after() { echo "rank0:$1 rank1:$1 rank1:saved rank2:$1 rank2:saved rank1:printed rank2:printed"; }

@test "any signal for the steps reaches each rank once" {
    both_give steps-usr1 "$(everybody_got 10) COMPLETED 0"
    both_give steps-int "$(everybody_got 2) COMPLETED 0"
    both_give steps-real-time "$(everybody_got 40) 0"
}

@test "so does one for the batch script" {
    for name in batch full trap; do both_give $name "$(everybody_got 10) COMPLETED 0"; done
    gives batch-urg "$(everybody_got 23) COMPLETED 0" # srun would ignore it
}

@test "after a signal a rank's failure leaves the others time to save, and the highest status wins" {
    both_give save-usr2 "$(saved_after 12) 5"
    both_give save-term "$(saved_after 15) FAILED 5"
    gives batch-term "$(saved_after 15) FAILED 5" # srun would kill them
}

@test "the ranks of a cancelled job get one SIGTERM and save, and their output arrives" {
    both_give cancel-salloc "$(saved_after 15) 5"
    both_give cancel-exec "$(saved_after 15) CANCELLED 143"
    both_give cancel-trap "$(saved_after 15) CANCELLED 143"
}

@test "they save even when the script dies and yrun with it" {
    gives cancel-plain "rank0:15 rank1:15 rank1:saved rank2:15 rank2:saved *CANCELLED 143"
}

@test "the ranks of a yrun that a rank has started get a signal once, and time to save" {
    if [[ ${PROCTRACK:-} == linuxproc ]]; then # the inner yrun's srun is signalled too, and passes that on
        gives nested-usr1 "*rank0:10 *rank1:10 *rank2:10 0"
        return
    fi
    gives nested-usr1 "$(everybody_got 10) 0"
    gives nested-term "$(saved_after 15) 5"
}

@test "a step that Slurm kills ends with 137, also while it is suspended" {
    both_give kill-step 137
    both_give cancel-suspended "$(everybody_got 20) 137"
}

# warned SCRIPT YRUN_OPTION...: two ranks wait until Slurm has sent them SIGUSR1, and then run the script.
warned() {
    as_user salloc --quiet -w node1 -n 2 yrun "${@:2}" bash -c '((YASMIN_RESTART)) && exit 0
        trap "warned=1" USR1; echo $SLURM_JOB_ID >id.$YASMIN_RANK
        until ((warned)); do sleep 0.1; done 2>/dev/null; '"$1" >out 2>&1 3>&- &
    eventually test -s id.0 -a -s id.1
    as_user scancel -s USR1 "$(<id.0)"
    wait $! && status=0 || status=$?
    cat out
}

@test "a crash after a signal ends the job, which is restarted" {
    warned '((YASMIN_RANK)) && exec sleep 300; ulimit -c 0; kill -SEGV $$' --restarts 1
    [[ $status == 0 && $(<out) == *"SIGSEGV; ending the job"*"restarting the job"* ]]
}

@test "ranks that have saved are not restarted, so that the script gets their status" {
    warned 'exit 99' --restarts 1
    [[ $status == 99 && $(<out) != *restarting* ]]
}

@test "a stopped or suspended job really stops, and goes on afterwards" {
    both_give stop 0
    both_give stop-batch "COMPLETED 0"
    both_give suspend-salloc "$(everybody_got 20) 0"
    for name in suspend-exec suspend-script; do both_give $name "$(everybody_got 20) COMPLETED 0"; done
}

@test "a Yasmin program's servers outlast any signal, and its links a suspension" {
    as_user env YASMIN_LINK_TIMEOUT=2s yasmin submit --wait --nodes 2 -o out -- \
        sh -c 'trap "" 40 XCPU; exec counting' >id 3>&- &
    have_begun() { [[ $(grep -cs counting out) == 2 ]]; }
    eventually have_begun
    for signal in 40 24; do as_user scancel -s $signal "$(<id)"; done
    as_root scontrol suspend "$(<id)"
    sleep 5
    as_root scontrol resume "$(<id)"
    touch finish
    wait $!
    [[ $(sort out | xargs) == "counting counting right right" ]]
}

@test "a host that goes down while the job is stopped is still lost" {
    as_user salloc --quiet -w node1,node3 -N 2 sh -c 'echo $SLURM_JOB_ID >id; exec yrun --grace 100ms --host-timeout 2s sh -c "$0"' \
        "$LINGER" >out 2>&1 3>&- &
    eventually have_started 2
    as_user scancel -s STOP "$(<id)"
    is_stopped() { [[ $(ps -o stat= -p "$(cut -d ' ' -f 1 pid.1)") == T* ]]; }
    eventually is_stopped
    as_root --on switch ip link set node3-0 down
    eventually grep -q 'lost node3: no answer' out
    as_root --on switch ip link set node3-0 up
    run ! grep node1 out
    as_user scancel "$(<id)"
}

@test "the warning before the time limit arrives once, with and without B:" {
    for name in warning batch-warning; do both_give $name "$(everybody_got 10) COMPLETED 0"; done
    gives submit "$(everybody_got 10) COMPLETED 0"
}

# Slurm sends two SIGTERMs here, which the kernel may merge.
@test "at the time limit the ranks save" {
    gives time-limit "rank0:15 *rank1:15 rank1:saved *rank2:15 rank2:saved rank1:printed rank2:printed TIMEOUT 124"
}
