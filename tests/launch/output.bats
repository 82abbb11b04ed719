#!/usr/bin/env bats
# What ranks print and read, on this machine.
# shellcheck disable=SC2016,SC2154

load launch

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { end_job; }

@test "a good run prints only what the ranks print, each stream to its own" {
    run -0 --separate-stderr bounded yrun -n 2 sh -c 'echo out; echo err >&2'
    [[ $output == $'out\nout' && $stderr == $'err\nerr' ]]
}

@test "a line that is written in two parts stays whole, with one label" {
    run -0 bounded yrun -n 4 -l sh -c 'printf AB; sleep 1; echo CD'
    [[ $(sort <<<"$output") == "$(printf '[%d] ABCD\n' 0 1 2 3)" ]]
}

@test "no line is torn, lost or out of order in a flood from stdio" {
    bounded yrun -n 6 -l launch_subject lines 100000 | launch_subject check-lines 6 100000
}

@test "lines of megabytes stay whole" {
    bounded yrun -n 3 sh -c 'head -c 2500000 /dev/zero | tr "\0" "$YASMIN_RANK"; echo' >out
    [[ $(tr -s 012 <out | sort | xargs) == "0 1 2" && $(wc -c <out) == 7500003 ]]
}

@test "a prompt shows before its line ends, and another rank's line is not mixed into it" {
    in_background yrun -n 2 -l sh -c '
        if [ $YASMIN_RANK = 0 ]; then printf "name? "; until [ -e answered ]; do sleep 0.02; done; echo thanks
        else until [ -e shown ]; do sleep 0.02; done; echo other; fi'
    eventually grep -q 'name? ' out
    touch shown
    eventually grep -q other out
    touch answered
    await_job
    [[ $(<out) == $'[0] name? \n[1] other\n[0] thanks' ]]
}

@test "a progress bar shows as it moves" {
    in_background yrun -n 2 sh -c '[ $YASMIN_RANK = 1 ] || for step in 10 20; do
        printf "\r$step%%"; until [ -e seen$step ]; do sleep 0.02; done; done'
    for step in 10 20; do
        eventually grep -q "$step%" out
        touch "seen$step"
    done
    await_job
    [[ $(<out) == $'\r10%\r20%' ]]
}

@test "ranks that exit at once lose nothing, even with no last newline" {
    run -0 bounded yrun -n 64 sh -c 'printf "a$YASMIN_RANK\nb$YASMIN_RANK"'
    [[ $(sort <<<"$output") == "$(printf '%s\n' {a,b}{0..63} | sort)" ]]
}

@test "what a rank's helper prints just after the rank has ended is kept" {
    run -0 bounded yrun -n 1 bash -c 'exec > >(sort); echo b; echo a'
    [[ $output == $'a\nb' ]]
}

@test "a rank's two streams keep their order when they go to one place" {
    run -0 bounded yrun -n 1 sh -c 'for i in 1 3 5; do echo $i; echo $((i + 1)) >&2; done'
    [[ $output == "$(seq 6)" ]]
}

@test "a lone writer's bytes pass unchanged" {
    head -c 5000001 /dev/urandom >data
    bounded yrun -n 1 cat <data >one
    bounded yrun -n 3 cat <data >first_of_three
    cmp data one
    cmp data first_of_three
}

@test "--timestamp stamps each line" {
    run -0 bounded yrun -n 1 -l --timestamp printf 'a\nb\n'
    stamp='[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{8}\.[0-9]{3}'
    [[ ${lines[0]} =~ ^$stamp\ \[0\]\ a$ && ${lines[1]} =~ ^$stamp\ \[0\]\ b$ ]]
}

@test "--merge prints each distinct output once, under its ranks" {
    run -0 bounded yrun -n 5 --merge sh -c 'echo same; [ $YASMIN_RANK != 3 ] || printf odd'
    rule=---------------
    [[ $output == "$(printf '%s\n' $rule 'ranks 0-2,4 (4)' $rule same $rule 'rank 3' $rule same odd)" ]]
    bounded yrun -n 2 --merge -o merged echo same
    [[ $(<merged) == "$(printf '%s\n' $rule 'ranks 0-1 (2)' $rule same)" ]]
    run -125 bounded yrun -n 2 --merge -o merged.%r true
}

@test "-o and -e write files by pattern, and make their folders" {
    run -0 bounded yrun -n 2 -o 'logs/%j/%r.100%%' -e 'err.%h' sh -c 'printf $YASMIN_JOB.$YASMIN_RANK; echo e >&2'
    [[ -z $output ]]
    id=$(ls logs)
    [[ $(<"logs/$id/0.100%") == "$id.0" && $(<"logs/$id/1.100%") == "$id.1" ]]
    [[ $(<"err.$(hostname)") == $'e\ne' ]]
}

@test "-o empties its files, unless --append is given" {
    echo old | tee out.0 >err
    bounded yrun -n 1 -o 'out.%r' -e err sh -c 'echo 1; echo 1 >&2'
    bounded yrun -n 1 -o 'out.%r' -e err --append sh -c 'echo 2; echo 2 >&2'
    [[ $(cat out.0 err | xargs) == "1 2 1 2" ]]
}

@test "more files than yrun keeps open are all written" {
    bounded yrun -n 300 -o 'o.%r' -e 'e.%r' sh -c 'echo $YASMIN_RANK; echo $YASMIN_RANK >&2'
    [[ $(cat o.{0..299} e.{0..299}) == "$(seq 0 299; seq 0 299)" ]]
}

@test "a file that cannot be made is named before anything starts" {
    touch plain
    run -125 bounded yrun -n 1 -o plain/out touch started
    [[ $output == "yrun: cannot create plain/out: Not a directory" && ! -e started ]]
}

@test "a full disk is named, ends the job and fails it" {
    run -125 bounded yrun -n 2 -o /dev/full sh -c 'echo text; exec sleep 600'
    [[ $output == "yrun: cannot write to /dev/full: No space left on device; ending the job" ]]
    run -125 bounded sh -c 'yrun -n 1 echo text >/dev/full'
    [[ $output == "yrun: cannot write to standard output: No space left on device"* ]]
}

@test "the job ends quietly when its reader does" {
    run -0 bounded bash -c 'yrun -n 2 yes | head -1; echo "${PIPESTATUS[0]}"'
    [[ $output == $'y\n141' ]]
    run -0 bounded bash -c 'yrun -n 1 sh -c "echo once; exec sleep 600" | head -1; echo "${PIPESTATUS[0]}"'
    [[ $output == $'once\n141' ]]
}

@test "a stalled reader holds the ranks up, in little memory, and a signal still ends the job" {
    skip_if_sanitized "a sanitizer takes memory of its own"
    mkfifo out
    exec {reader}<>out
    in_background yrun -n 4 -l --timestamp sh -c "$FAMILY; exec yes"
    families_started 4
    written() { grep wchar "/proc/$(<pids/rank.0)/io"; }
    is_held_up() { before=$(written) && sleep 0.3 && [[ $(written) == "$before" ]]; }
    eventually is_held_up
    (($(awk '/VmHWM/ { print $2 }' "/proc/$job/status") < 48 * 1024))
    kill -TERM "$job"
    await_job
    exec {reader}<&-
    ((status == 143))
    each_process is_gone
    grep -q "dropping output that nobody reads" err
}

@test "a slow reader gets everything" {
    bounded yrun -n 2 -l launch_subject lines 200000 | { sleep 1 && launch_subject check-lines 2 200000; }
}

@test "megabytes reach a rank that reads slowly, and then the end" {
    run -0 bounded sh -c 'seq 1000000 | yrun -n 2 sh -c "sleep 0.5; cksum"'
    [[ $(sort <<<"$output") == "$( (seq 1000000 | cksum && cksum </dev/null) | sort)" ]]
}

@test "a rank that never reads does not hold the job up" {
    bounded sh -c 'yes | yrun -n 2 sleep 0.2'
    bounded sh -c 'yes | yrun -n 2 --stdin all sh -c "[ \$YASMIN_RANK = 0 ] || head -c 5000000 >/dev/null"'
}

@test "--stdin chooses who reads" {
    reads() { echo text | bounded yrun -n 3 -l --stdin "$1" cat | sort | xargs; }
    [[ $(reads 2) == "[2] text" && $(reads all) == "[0] text [1] text [2] text" && -z $(reads none) ]]
}

@test "yrun works with its standard streams closed" {
    bounded sh -c 'yrun -n 2 sh -c "cat; echo text; touch ran" <&- >&- 2>&-'
    [[ -e ran ]]
}

@test "on a terminal, output is line-buffered" {
    on_terminal 'yrun -n 2 launch_subject print-then-await seen'
    screen_shows unflushed
    touch seen
    await_job
    ((status == 0))
}

@test "on a terminal, a prompt is answered" {
    on_terminal "yrun -n 2 -l sh -c '[ \$YASMIN_RANK = 1 ] || { printf \"name? \"; read name; echo hello \$name; }'"
    screen_shows '[0] name? '
    type_keys 'you\n'
    await_job
    [[ $(tr -d '\r' <screen) == $'[0] name? you\n[0] hello you' ]]
}

@test "in the background of a terminal yrun runs on, and reads once it is in the foreground" {
    cat >shell <<'END'
set -m
yrun -n 1 sh -c 'until [ -e typed ]; do sleep 0.02; done; sleep 0.3; echo running; read line; echo "got $line"' &
until [ -e seen ]; do sleep 0.02; done
fg >/dev/null
END
    on_terminal 'bash shell'
    type_keys 'text\n'
    touch typed
    screen_shows running
    touch seen
    screen_shows 'got text'
    await_job
}

@test "--merge knows a text however it is written, and tells apart texts that differ in one byte" {
    seq 5000 >text.0
    for rank in 1 2; do cp text.0 text.$rank; done
    sed 's/^7$/8/' text.0 >text.3
    sed 's/^5000$/5001/' text.0 >text.4
    bounded yrun -n 5 --merge sh -c 'dd if=text.$YASMIN_RANK bs=$((1 + 999 * YASMIN_RANK)) status=none' >merged
    [[ $(grep ^rank merged | xargs) == "ranks 0-2 (3) rank 3 rank 4" ]]
    sed -n 4,5003p merged | cmp - text.0
}
