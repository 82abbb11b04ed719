#!/usr/bin/env bats
# yrun inside jobs of PBS, LSF, Grid Engine and CCS, played by stand-ins that start processes on test hosts.
# shellcheck disable=SC2016 # commands for the ranks' shells

load ../support/scenario
load managers

setup_file() {
    cluster_up 3
    ((EUID == 0)) || return 0
    install -m 755 "$BATS_TEST_DIRNAME"/stand_ins/* "$TREE/bin"
    forbid_ssh
}
teardown_file() { cluster_down; }
setup() {
    enter_cluster
    printf 'node1\nnode2\nnode2\nnode3\n' >nodes
    printf 'node1 1 q@node1 UNDEFINED\nnode2 2 q@node2 UNDEFINED\nnode3 1 q@node3 UNDEFINED\n' >pe_hosts
}

COOKIE=00112233445566778899AABBCCDDEEFF
EVERYWHERE="0:node1 1:node2 2:node2 3:node3"

in_pbs() { as_user --on node1 env PBS_JOBID=1.head PBS_NODEFILE="$PWD/nodes" PBS_JOBCOOKIE=$COOKIE "$@"; }
in_lsf() { as_user --on node1 env LSB_MCPU_HOSTS='node1 1 node2 2 node3 1' "$@"; }
in_sge() { as_user --on node1 env PE_HOSTFILE="$PWD/pe_hosts" "$@"; }

@test "each manager's own starter reaches the other hosts, and programs run as one job" {
    for inside in in_pbs in_lsf in_sge; do
        rm -f started
        run -0 "$inside" yrun sh -c "$WHERE"
        [[ $(in_order <<<"$output") == "$EVERYWHERE" ]]
        [[ $(cut -d ' ' -f 1 started | in_order) == "node2 node3" ]]
        run -0 "$inside" yrun ring
        ((${#lines[@]} == 4))
        run -0 "$inside" yrun --stdin 3 cat <<<"piped"
        [[ $output == piped ]]
    done
}

@test "a starter's refusal is shown with its host" {
    run -125 in_pbs REFUSED_HOST=node3 yrun true
    [[ $output == 'yrun: cannot reach node3: pbs_tmrsh: tm_spawn: host "node3" err TM_ESYSTEM' ]]
    run -125 in_lsf REFUSED_HOST=node2 yrun true
    [[ $output == "yrun: cannot reach node2: blaunch: cannot connect to RES on node2" ]]
}

@test "qrsh is tried again while a host is busy, and is left to end by itself" {
    touch busy.node2
    in_sge yrun true
    [[ $(in_order <ended) == "node2 node3" ]]
}

@test "a starter that is not installed is named" {
    mkdir empty
    for inside in in_pbs:pbs_tmrsh in_lsf:blaunch; do
        run -125 "${inside%:*}" PATH="$PWD/empty" "$TREE/bin/yrun" /bin/true
        [[ $output == *"${inside#*:}"*"No such file"* ]]
    done
}

@test "under PBS a caller without the job's cookie is dropped, and the job goes on" {
    mkdir slow
    cat >slow/pbs_tmrsh <<'END'
#!/bin/bash
IFS=, read -r _ port _ <<<"$3"
exec 5<>"/dev/tcp/127.0.0.1/$port" 6<>"/dev/tcp/127.0.0.1/$port" 7<>"/dev/tcp/127.0.0.1/$port" # 7 stays silent
printf '%-320s%048d' "$1 0.1.0" 0 >&5
printf '%0600d' 0 >&6
cat <&5 >>answers
PATH=${PATH#*:} exec pbs_tmrsh "$@"
END
    chmod +x slow/pbs_tmrsh
    run -0 in_pbs PATH="$PWD/slow:$PATH" yrun sh -c "$WHERE"
    [[ $(in_order <<<"$output") == "$EVERYWHERE" && $(wc -c <answers) == 32 ]] # two nonces, and no proof
    run -1 grep "${COOKIE:0:8}" started
}

@test "under PBS, kill -9 of yrun leaves nothing" {
    in_pbs sh -c 'echo $$ >yrun.pid; exec yrun sh -c "$0"' "$LINGER" 3>&- &
    eventually have_started 4
    kill -9 "$(<yrun.pid)"
    eventually have_all_ended
}

@test "under CCS the hosts come from the job and are reached with ssh" {
    run -0 as_user --on node1 env CCS_REQID=4711 CCS_NODEFILE=nodes \
        yrun --ssh-option IdentityFile="$CLUSTER_HOME/.ssh/starter_key" sh -c "$WHERE"
    [[ $(in_order <<<"$output") == "$EVERYWHERE" ]]
}

@test "a manager's SIGTERM reaches each rank once, whomever it signals, and ranks have time to save" {
    job_processes() { ps -e -o pid= -o ppid= | awk -v top="$1" '{ parent[$1] = $2 }
        END { for (pid in parent) for (up = pid; up > 1; up = parent[up]) if (up == top) print pid }'; }
    have_begun() { [[ $(grep -cs . pids) == 8 ]]; }
    for case in in_pbs:alone in_pbs:all in_lsf:alone in_sge:alone; do
        rm -f pids got finish
        "${case%:*}" sh -c 'echo $$ >yrun.pid; exec yrun --grace 100ms sh -c "SLURM_PROCID=\$YASMIN_RANK exec signal_subject"' 3>&- &
        eventually have_begun
        targets=$(<yrun.pid)
        if [[ $case == *:all ]]; then # on the first host, except for the stand-in's own
            targets=$(job_processes "$targets" | xargs ps -o pid= -o comm= -p | awk '$2 != "ssh" { print $1 }')
        fi
        # shellcheck disable=SC2086
        kill -TERM $targets
        eventually grep -q rank3:15 got
        sleep 1
        touch finish
        wait $! || ended=$?
        [[ $ended == 5 && $(in_order <got) == "rank0:15 $(echo rank{1..3}:{15,saved})" ]]
        ended=0
    done
}
