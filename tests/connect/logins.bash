# What the scenarios about reaching hosts share. Each starts from the test user's original home.
# CURRENT may name conda-forge's "openssh10" and "libssh", to be used in place of the system's.
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # variables are shared with the scenarios and with bats

load ../support/scenario

uses() { [[ " ${CURRENT:-} " == *" $1 "* ]]; }

SSHD=/usr/sbin/sshd
if uses openssh10; then SSHD=$CONDA_ROOT/openssh10/bin/sshd; fi

setup_file() {
    local name host
    for name in ${CURRENT:-}; do has_conda "$name" || return 0; done
    cluster_up 3 --sshd "$SSHD"
    ((EUID == 0)) || return 0
    cp -a "$CLUSTER_HOME/.ssh" "$TESTBED_DIR/etc/passwd" "$TESTBED_DIR"
    if uses openssh10; then
        ln -s "$CONDA_ROOT"/openssh10/bin/ssh{,-add,-agent,-keygen} "$TREE/bin"
        cp "$TESTBED_DIR"/sshd_config{,.default}
        echo "PerSourcePenalties no" >>"$TESTBED_DIR/sshd_config" # scenarios fail logins on purpose
        for host in node{1,2,3}; do
            kill -HUP "$(<"$TESTBED_DIR/hosts/$host/sshd.pid")"
            eventually has_restarted "$host"
        done
    fi
    if uses libssh; then
        mkdir "$TESTBED_DIR/libssh"
        ln -s "$CONDA_ROOT"/libssh/lib/{libssh.so.4,libcrypto.so.3} "$TESTBED_DIR/libssh"
        export LD_LIBRARY_PATH=$TESTBED_DIR/libssh
    fi
}

has_restarted() { sed -n '/restarting/,$p' "$TESTBED_DIR/hosts/$1/sshd.log" | grep -q 'listening on 0.0.0.0'; }

teardown_file() { cluster_down; }

setup() {
    local name
    for name in ${CURRENT:-}; do need_conda "$name"; done
    enter_cluster
    SSH=$CLUSTER_HOME/.ssh
    rm -rf "$SSH" "$CLUSTER_HOME"/.{bashrc,cshrc,config,rhosts,shosts}
    cp -a "$TESTBED_DIR/.ssh" "$SSH"
    cat "$TESTBED_DIR/passwd" >"$TESTBED_DIR/etc/passwd"
    HOST_KEY=$(<"$TESTBED_DIR/host_key.pub")
}

# Undoes what a scenario did to the hosts, and ends the servers whose ids it left in its folder.
teardown() {
    local file step pid
    for step in "${UNDO[@]}"; do eval "$step"; done
    [[ $PWD == "${CLUSTER_HOME:-none}"/* ]] || return 0
    for file in *.pid; do
        [[ -s $file ]] || continue
        pid=$(<"$file")
        kill "$pid"
        eventually has_ended "$pid"
    done
}

has_ended() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }

# undo CMD...: runs CMD after the scenario, in the reverse order of these calls.
undo() { UNDO=("${*@Q}" "${UNDO[@]}"); }

# cover HOST PATH MOUNT_ARGUMENT...: mounts something over PATH on that host alone.
cover() {
    as_root --on "$1" mount "${@:3}" "$2"
    undo as_root --on "$1" umount -l "$2"
}

# uninstall HOST: takes the built tree away from it.
uninstall() { cover "$1" "$TREE" -t tmpfs tmpfs; }

# alter_yrun HOST SED_SCRIPT: edits that host's yrun.
alter_yrun() {
    LC_ALL=C sed "$2" "$TREE/bin/yrun" >altered
    chmod 755 altered
    cover "$1" "$TREE/bin/yrun" --bind "$PWD/altered"
}

# outdate HOST: gives it a yrun that says it is version 9.9.9, or the like.
outdate() {
    local version
    version=$(yasmin --version | cut -d ' ' -f 2)
    alter_yrun "$1" "s/${version//./\\.}\x00/${version//[0-9]/9}\x00/g"
}

configure() { printf '%s\n' "$@" >>"$SSH/config"; }

# new_key FILE [SSH_KEYGEN_OPTION...]
new_key() { as_user ssh-keygen -q -t ed25519 -N '' -f "$@"; }

# second_sshd HOST [OPTION...]: on port 2222, with its log in HOST.log.
second_sshd() {
    as_root --on "$1" "$SSHD" -p 2222 -o PidFile="$PWD/$1.pid" -E "$PWD/$1.log" "${@:2}" \
        -f "${SSHD_CONFIG:-$TESTBED_DIR/sshd_config}"
    eventually test -s "$1.pid"
    echo "[$1]:2222 $HOST_KEY" >>"$SSH/known_hosts"
}

# reaches HOST WAY [YRUN_OPTION...]: ssh logs in, and so does yrun, through libssh or ssh as WAY says.
# yrun goes first, since ssh may record a key. Both run with the variables in WITH.
reaches() {
    run --separate-stderr -0 as_user env "${WITH[@]}" yrun -v "${@:3}" -H "$1" hostname
    [[ $output == node? && $stderr == *"$1: logged in through $2"* ]]
    (($# > 2)) || [[ $(as_user env "${WITH[@]}" ssh -n "$1" hostname) == "$output" ]]
}

# fails_with CAUSE YRUN_OPTION...: nothing runs, and one message names the cause.
fails_with() {
    run -125 as_user env "${WITH[@]}" yrun "${@:2}" touch ran
    [[ ${#lines[@]} == 1 && $output == "yrun: "*$1* && ! -e ran ]]
}

# refuses HOST CAUSE: ssh does not log in, and neither does yrun, whichever way it is told to go.
refuses() {
    run -255 as_user env "${WITH[@]}" ssh -n "$1" true
    fails_with "$1*$2" -H "$1"
    fails_with "$1*$2" -H "$1" --via ssh
    fails_with "$1" -H "$1" --via libssh
}
