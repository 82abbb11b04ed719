# What the scenarios about links share: a job in the background, and ways to break a test cluster's network.
# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with the scenarios and with bats

# start_job CMD...: its output goes to the files out and err.
start_job() {
    launch_job "$@"
    await_rounds 1
}

# The same, without waiting for a round.
launch_job() {
    : >progress
    chmod a+w progress
    as_user "$@" >out 2>err &
    job=$!
}

rounds() { stat -c %s progress; }
has_done() { (($(rounds) >= $1)) || ! kill -0 "$job"; }

# await_rounds N: waits until `traffic` has done N more rounds.
await_rounds() {
    eventually has_done $(($(rounds) + $1))
    kill -0 "$job" || { cat err && false; }
}

# Ends the job in good order, and checks that it found nothing wrong.
finish_job() {
    touch stop
    wait "$job" || { cat err && false; }
    job=
    [[ $(<out) == "all "*" rounds were right" ]]
}

# check_loss_is_named CAUSE: waits for a job on node1 and node2 to fail.
check_loss_is_named() {
    local status=0
    wait "$job" || status=$?
    job=
    cat err
    ((status == 1))
    grep -Eq "(node1 cannot reach .*node2|node2 cannot reach .*node1).*$1" err
}

# check_start_without_link HOW: a job that may use only eth1 starts while node2's is down, and then uses it.
check_start_without_link() {
    local before
    before=$(sent node2 1)
    cut_link "$1" node2 1
    launch_job yrun -x YASMIN_INTERFACES=eth1 -H node1,node2 traffic stop
    sleep 1.5
    restore_link node2 1
    await_rounds 1
    finish_job
    (($(sent node2 1) > before + 1000000))
}

# For teardown.
abandon_job() {
    [[ -n ${job:-} ]] || return 0
    touch stop
    wait "$job" || true
}

# sent HOST RAIL: bytes so far.
sent() { as_root --on "$1" cat "/sys/class/net/eth$2/statistics/tx_bytes"; }

# cut_link HOW HOST RAIL, where HOW is one of these.
CUTS=(silently cable interface reset)
cut_link() {
    case $1 in
    silently) as_root --on switch ip link set "$2-$3" nomaster ;;
    cable) as_root --on switch ip link set "$2-$3" down ;;
    interface) as_root --on "$2" ip link set "eth$3" down ;;
    reset) filter "$2" "iif eth$3 meta l4proto tcp reject with tcp reset" ;;
    esac
}

# restore_link HOST RAIL
restore_link() {
    as_root --on switch ip link set "$1-$2" master "br$2" up
    as_root --on "$1" sh -c "ip link set eth$2 up && nft flush ruleset"
}

# filter HOST RULE: a firewall rule for what comes in, ssh apart.
filter() {
    as_root --on "$1" nft "add table inet test; add chain inet test in { type filter hook input priority 0; };
        add rule inet test in tcp sport 22 accept; add rule inet test in tcp dport 22 accept;
        add rule inet test in $2"
}
