#!/usr/bin/env bats
# How ranks start and how a job ends, on this machine.
# shellcheck disable=SC2016,SC2154

load launch

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { end_job; }

@test "arguments and the program's path arrive byte for byte" {
    printf '#!/bin/sh\nprintf "<%%s>" "$@"\n' >'my program'
    chmod +x 'my program'
    run -0 bounded yrun -n 1 'my program' '' 'a  b' '$HOME' $'x\ny'
    [[ $output == $'<><a  b><$HOME><x\ny>' ]]
}

@test "a program that cannot run gives 126 or 127, and the cause" {
    refused() {
        run "-$1" bounded yrun -n 2 "$2"
        [[ $output == "yrun: $(hostname): cannot run "*"$3"* && ${#lines[@]} == 1 ]]
    }
    touch plain
    printf '#!/bin/sh\r\n' >dos
    printf '#!/no/such\n' >orphan
    printf '\177ELF\0\0\0' >foreign
    chmod +x dos orphan foreign
    refused 127 missing "not found in PATH or in $PWD"
    refused 127 ./missing "$PWD/missing: No such file"
    refused 126 plain "Permission denied"
    refused 126 /usr "Is a directory"
    refused 127 ./dos "CR LF"
    refused 127 ./orphan "interpreter is missing (#!/no/such)"
    refused 126 ./foreign "Exec format error"
}

@test "a script with no #! line is run by the shell" {
    echo 'echo "$1"' >script
    chmod +x script
    run -0 bounded yrun -n 2 ./script word
    [[ $output == $'word\nword' ]]
}

@test "a rank starts with no signal blocked or ignored, and no stray descriptor" {
    run -0 bounded yrun -n 1 grep -E '^Sig(Blk|Ign)' /proc/self/status
    (((16#${lines[0]##*$'\t'} | 16#${lines[1]##*$'\t'}) % 2 ** 31 == 0)) # the next two are the C library's own
    run -0 bounded yrun -n 40 --merge ls /proc/self/fd 7</dev/null
    [[ ${lines[*]:3} == "0 1 2 20 3" ]]
}

@test "500 ranks run under a soft limit of 1024 descriptors, and see that limit" {
    run -0 bounded bash -c 'ulimit -Sn 1024; yrun -n 500 --merge sh -c "ulimit -Sn"'
    [[ ${lines[1]} == "ranks 0-499 (500)" && ${lines[3]} == 1024 ]]
}

@test "a hard limit that is too low is named" {
    skip_if_sanitized "UBSan needs descriptors of its own"
    run -125 bounded bash -c 'ulimit -n 64; yrun -n 100 sleep 600'
    [[ $output == *"Too many open files"* && ${#lines[@]} == 1 ]]
}

@test "the first rank to fail is the only one blamed, and no process is left" {
    run -3 bounded yrun -n 5 sh -c "$FAMILY"'
        [ $YASMIN_RANK = 3 ] || wait
        until [ "$(cat pids/rank.* | wc -l)" = 5 ]; do sleep 0.02; done; exit 3'
    [[ $output == "yrun: rank 3 on $(hostname) exited with status 3; ending the job" ]]
    each_process is_gone
}

@test "a crash gives 128 plus the signal" {
    run -139 bounded yrun -n 1 sh -c 'ulimit -c 0; echo last words; kill -SEGV $$'
    [[ $output == "last words"$'\n'"yrun: rank 0 on $(hostname) was killed by SIGSEGV"* ]]
}

@test "a job that succeeds leaves no process either, not even one that ignores SIGTERM" {
    STUBBORN=1 run -0 bounded yrun -n 2 --grace 0.2 sh -c "$FAMILY"
    [[ -z $output ]]
    each_process is_gone
}

@test "Ctrl-C reaches the ranks, and ends everything" {
    export FAMILY
    on_terminal "yrun -n 2 sh -c 'trap \"echo saved; exit\" INT; eval \"\$FAMILY\"; wait'"
    families_started 2
    type_keys '\003'
    await_job
    ((status == 130))
    [[ $(grep -c saved screen) == 2 ]]
    each_process is_gone
}

@test "Ctrl-C also breaks off the script that runs yrun" {
    echo 'for try in 1 2; do yrun -n 1 sh -c "echo try $try; [ $try = 2 ] || sleep 600"; done' >loop
    on_terminal 'bash loop'
    screen_shows 'try 1'
    type_keys '\003'
    await_job
    run ! grep 'try 2' screen
}

@test "a second Ctrl-C does not wait for the grace period" {
    STUBBORN=1 in_background yrun -n 2 --grace 1h sh -c "trap '' INT TERM; $FAMILY; wait"
    families_started 2
    kill -INT "$job"
    eventually grep -q 'got SIGINT; ending the job' err
    run ! each_process is_gone
    kill -INT "$job"
    await_job
    ((status == 130))
    each_process is_gone
}

@test "ranks that ignore SIGTERM are killed after the grace period" {
    in_background yrun -n 2 --grace 200ms sh -c "trap '' TERM; $FAMILY; wait"
    families_started 2
    kill -TERM "$job"
    await_job
    ((status == 143))
    each_process is_gone
}

@test "kill -9 of yrun leaves no process" {
    STUBBORN=1 in_background yrun -n 3 sh -c "$FAMILY; wait"
    families_started 3
    kill -KILL "$job"
    eventually each_process is_gone
    eventually is_gone "$(<agent.0)"
}

@test "kill -9 of the agent is named, and leaves no process" {
    STUBBORN=1 in_background yrun -n 3 sh -c "$FAMILY; wait"
    families_started 3
    kill -KILL "$(<agent.0)"
    await_job
    ((status == 125))
    [[ $(<err) == "yrun: lost $(hostname): its agent was killed by SIGKILL" ]]
    each_process is_gone
}

@test "kill -9 of the reaper leaves no process" {
    in_background yrun -n 3 sh -c "$FAMILY; wait"
    families_started 3
    kill -KILL "$(ps -o ppid= -p "$(<agent.0)")"
    await_job
    ((status == 125))
    each_process is_gone
}

@test "killing every process whose command line says yrun leaves no process" {
    in_background yrun -n 2 sh -c "$FAMILY; wait"
    families_started 2
    reaper=$(ps -o ppid= -p "$(<agent.0)")
    [[ $(ps -o args= -p $((reaper))) != *yrun* ]]
    kill -KILL "$job" "$(<agent.0)"
    eventually each_process is_gone
}

@test "USR1 and USR2 reach every rank" {
    in_background yrun -n 2 bash -c 'trap "echo one" USR1; trap "echo two; exit" USR2; echo up >up.$YASMIN_RANK
        mkfifo idle.$YASMIN_RANK; while :; do read -rt 0.05 <>idle.$YASMIN_RANK; done'
    eventually has_files 2 'up.*'
    both_said() { [[ $(grep -c "$1" out) == 2 ]]; }
    both_idle() { [[ -p idle.0 && -p idle.1 ]]; }
    eventually both_idle
    kill -USR1 "$job"
    eventually both_said one
    kill -USR2 "$job"
    await_job
    both_said two
}

@test "suspending yrun stops every process, and resuming starts them again" {
    in_background yrun -n 2 sh -c "$FAMILY; wait"
    families_started 2
    kill -TSTP "$job"
    eventually is_stopped "$job"
    eventually each_process is_stopped
    kill -CONT "$job"
    eventually each_process is_not_stopped
    kill -TSTP "$job"
    eventually is_stopped "$job"
    kill -KILL "$job"
    eventually each_process is_gone
}

@test "under nohup a hang-up is ignored" {
    in_background nohup yrun -n 1 sh -c 'echo up >up; until [ -e go ]; do sleep 0.02; done'
    eventually has_files 1 up
    kill -HUP "$job"
    touch go
    await_job
    ((status == 0))
}

@test "--timeout names the unfinished ranks and gives 124" {
    run -124 bounded yrun -n 3 --timeout 3s sleep 600
    [[ ${lines[0]} == "yrun: timed out after 3 s with ranks 0-2 unfinished; ending the job" ]]
}

@test "--keep-going lets the others finish, and gives the first failure's status" {
    in_background yrun -n 3 --keep-going sh -c '[ $YASMIN_RANK != 1 ] || exit 7
        until [ -e go ]; do sleep 0.02; done; echo finished; exit $YASMIN_RANK'
    eventually grep -q "rank 1 on .* exited with status 7$" err
    touch go
    await_job
    ((status == 7))
    [[ $(<out) == $'finished\nfinished' ]]
}

@test "--restarts reruns a failed job with the same input, and keeps each attempt's output" {
    echo input >in
    run -0 bounded yrun -n 1 --restarts 5 -o log sh -c 'echo $YASMIN_RESTART $(cat); [ $YASMIN_RESTART = 2 ]' <in
    [[ $(<log) == $'0 input\n1 input\n2 input' && ${lines[3]} == "yrun: restarting the job (2 of 5)" ]]
    run -4 bounded yrun -n 1 --restarts 1 sh -c 'echo try; exit 4'
    [[ $(grep -c ^try <<<"$output") == 2 ]]
}

@test "--restarts does not repeat what would fail alike" {
    run -127 bounded yrun --restarts 3 missing
    ((${#lines[@]} == 1))
    run -124 bounded yrun --restarts 3 --timeout 0.1 sleep 600
    [[ $(grep -c "timed out" <<<"$output") == 1 && $output != *restarting* ]]
}

@test "--summary has each rank's host, status, times and peak memory" {
    run -5 bounded yrun -n 2 --summary summary.json bash -c 'ulimit -s 65536
        [ $YASMIN_RANK = 0 ] || exec sleep 600
        launch_subject stack 40; sleep 0.1; exit 5'
    jq -e --arg host "$(hostname)" '.status == 5 and (.reason | contains("rank 0")) and
        (.ranks | map([.rank, .host, .state, .status]) == [[0, $host, "failed", 5], [1, $host, "ended", 143]]) and
        (.ranks[0] | .peak_memory_bytes > 40e6 and .wall_seconds >= 0.1 and .user_seconds + .system_seconds > 0)
        ' summary.json
}

@test "-v says what is done to which host, on standard error" {
    run -0 --separate-stderr bounded yrun -v -n 1 true
    [[ -z $output && $stderr == *"$(hostname): starting an agent"*"$(hostname): rank 0 ended with status 0"* ]]
}
