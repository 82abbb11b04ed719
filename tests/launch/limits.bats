#!/usr/bin/env bats
# Resource limits where yrun starts.
# shellcheck disable=SC2016,SC2154 # variables are shared with bats

load launch

setup_file() { cluster_up 2 --slurm; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "the memlock limit stays the host's, and the others travel" {
    limits='echo $(ulimit -Sl) $(ulimit -Hl) $(ulimit -Ss) $(ulimit -Sn) $(ulimit -Hn)'
    lower='ulimit -l 32; ulimit -Ss 4000; ulimit -n 900; ulimit -Sn 700; exec "$@"'
    memlock=$(as_user ssh node1 "$limits" | cut -d ' ' -f 1,2)
    [[ $memlock != "32 32" ]]
    run -0 as_user sh -c "$lower" - yrun -H node1 bash -c "$limits"
    [[ $output == "$memlock 4000 700 900" ]]

    memlock=$(as_user srun --propagate=NONE bash -c "$limits" | cut -d ' ' -f 1,2)
    run -0 as_user sh -c "$lower" - salloc -Q -N 1 yrun -n 1 bash -c "$limits"
    [[ $output == "$memlock 4000 700 900" ]]
}

@test "yrun and its ranks work on a small stack, and yrun beside a huge one" {
    skip_if_sanitized "their frames are larger"
    printf 'node1\nnode2\n' >hosts
    printf 'hosts: [node1, node2]\n' >hosts.yaml
    seq 100000 >input
    small() { as_user sh -c 'ulimit -s 128; exec "$@"' - "$@"; }
    for hosts in "-n 2" "-f hosts" "-f hosts.yaml --via ssh" "-f hosts --stage --merge --bind-to core"; do
        # shellcheck disable=SC2086
        [[ $(small yrun $hosts --stdin all cksum <input) == *"$(cksum <input)" ]]
    done
    small yrun -f hosts ring
    run -139 small yrun -n 1 crashing null
    [[ $output == *"backtrace of rank 0"*crashing.c* ]]
    small salloc -Q -N 2 yrun true
    small yasmin doctor -f hosts
    as_user sh -c 'ulimit -s 4000000; ulimit -v 3000000; exec yrun -f hosts echo'
}

# A user of its own, since the limit counts all processes of a user, on every test cluster.
with_process_limit() {
    bounded setpriv --reuid $((100000 + $$)) --regid 65534 --clear-groups prlimit --nproc="$1" "${@:2}"
}

@test "a process limit is named, wherever it is met" {
    skip_if_sanitized "they start threads of their own"
    cd /
    for program in cat ring; do
        for ((limit = 1; ; limit++)); do
            run with_process_limit $limit yrun -n 2 $program <<<text
            ((status != 0)) || break
            [[ $output == *"limit on processes and threads is reached (ulimit -u is $limit"* ]]
        done
        ((limit > 3))
    done
}

@test "a process limit is named when it stops a login" {
    run -125 as_user prlimit --nproc=1 yrun -H node1,node2 true
    [[ $output == "yrun: "*"limit on processes and threads is reached (ulimit -u is 1"* ]]
}
