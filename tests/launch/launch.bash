# What the launch scenarios share.
# shellcheck shell=bash

# shellcheck source=tests/support/scenario.bash
source "${BASH_SOURCE[0]%/*}/../support/scenario.bash"

# A rank's script that leaves a child, and a grandchild in a session of its own that ignores SIGTERM if
# STUBBORN is set. All hold the rank's pipes. Each writes its process id to a file under pids/.
# shellcheck disable=SC2016,SC2034
FAMILY='mkdir -p pids
    sleep 600 & echo $! >pids/child.$YASMIN_RANK
    (setsid sh -c "${STUBBORN:+trap \"\" TERM;} echo \$\$ >pids/orphan.$YASMIN_RANK; exec sleep 600" &)
    until [ -s pids/orphan.$YASMIN_RANK ]; do sleep 0.01; done
    echo $PPID >agent.$YASMIN_RANK
    echo $$ >pids/rank.$YASMIN_RANK'

# has_files N PATTERN: N files match, and none is empty.
has_files() { [[ $(find . -path "./$2" -size +0 | wc -l) == "$1" ]]; }

families_started() { eventually has_files "$1" 'pids/rank.*'; }

state_of() { ps -o state= -p "$1"; }
is_gone() { [[ $(state_of "$1") != [^Z] ]]; }
is_stopped() { [[ $(state_of "$1") == T ]]; }
is_not_stopped() { ! is_stopped "$1"; }

# each_process CHECK: the check holds for every process under pids/.
each_process() {
    local file
    for file in pids/*; do "$1" "$(<"$file")" || return; done
}

# in_background CMD...: sets $job, and sends the output to the files out and err. CMD must exec yrun.
in_background() {
    "$@" >out 2>err </dev/null 3>&- &
    job=$!
}

# Waits for $job, and sets $status.
# shellcheck disable=SC2034
await_job() {
    eventually is_gone "$job"
    status=0
    wait "$job" || status=$?
    job=
}

# For teardown.
end_job() {
    [[ -z ${job:-} ]] || kill -KILL "$job" 2>/dev/null || true
}

# on_terminal LINE: runs a shell line on a terminal of its own, as $job. What is written to descriptor
# $keyboard is typed there, and what it shows goes to the file screen.
on_terminal() {
    mkfifo keys
    exec {keyboard}<>keys
    SHELL=/bin/bash env --default-signal script -qefc "$1" /dev/null <keys >screen 3>&- &
    job=$!
}

type_keys() { printf '%b' "$1" >&"$keyboard"; }
screen_shows() { eventually grep -qF -- "$1" screen; }
