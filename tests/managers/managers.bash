# What the scenarios of all resource managers share.
# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034 # a command for the ranks' shells, which the scenarios use

WHERE='echo "$YASMIN_RANK:$(hostname)"'

# Lines on standard input, sorted into one.
in_order() { sort | xargs; }

# Slurm gives out the first hosts only once the last job has left them.
queue_is_empty() { [[ -z $(as_user squeue --noheader) ]]; }

# The test user can no longer log in with ssh, except with the key that only the stand-ins know.
forbid_ssh() { mv "$CLUSTER_HOME/.ssh/id_ed25519" "$CLUSTER_HOME/.ssh/starter_key"; }

# Ranks that run `sh -c "$LINGER"` leave their ids, and those of children in sessions of their own, in pid.*.
LINGER='setsid sleep 300 & echo $$ $! >"new.$YASMIN_RANK" && mv "new.$YASMIN_RANK" "pid.$YASMIN_RANK"; wait'

have_started() { (($(find . -name 'pid.*' | wc -l) == $1)); }

have_all_ended() {
    local pids
    pids=$(cat pid.* | xargs)
    ! ps -o stat= -p "$pids" | grep -qv '^Z'
}
