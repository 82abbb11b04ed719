#!/usr/bin/env bats
# Hosts that go by several names.
# shellcheck disable=SC2016,SC2154 # commands for the ranks' shells, and variables of bats

load ../support/scenario

setup_file() {
    cluster_up 2 --rails 2
    ((EUID == 0)) || return 0
    printf 'Host fast\n  HostName node1-eth1\n' >>"$CLUSTER_HOME/.ssh/config"
}

teardown_file() { cluster_down; }
setup() { enter_cluster; }
teardown() { ((EUID != 0)) || as_user yasmin halt; }

# places YRUN_OPTION...: sets $output to each rank's host, local rank and local size.
places() {
    run -0 as_user yrun -l "$@" sh -c 'echo "$(uname -n):$YASMIN_LOCAL_RANK/$YASMIN_LOCAL_SIZE"'
    output=$(sort <<<"$output" | cut -d' ' -f2- | xargs)
}

logins() { cat "$TESTBED_DIR"/hosts/node*/sshd.log | grep -c Accepted; }

@test "a second interface, an address and an ssh alias are one host" {
    places -H node1,node2,node1-eth1,10.77.0.1,fast
    [[ $output == "node1:0/4 node2:0/1 node1:1/4 node1:2/4 node1:3/4" ]]
    places -H node1,node1-eth1,node2 --ppn 1 --via ssh
    [[ $output == "node1:0/1 node2:0/1" ]]
    YASMIN_FANOUT=2 places -H node1,node2,fast,node2-eth1,10.77.0.1 --stage
    [[ $output == "node1:0/3 node2:0/2 node1:1/3 node2:1/2 node1:2/3" ]]
    places -H node1,node1-eth1 --keep-going --bind-to socket
    [[ $output == "node1:0/2 node1:1/2" ]]
}

@test "so are this host's own names, with a login and without" {
    places -H localhost,head,127.0.0.1
    [[ $output == "head:0/3 head:1/3 head:2/3" ]]
    places -H localhost,head-eth1
    [[ $output == "head:0/2 head:1/2" ]]
}

@test "so are the names of a booted host" {
    as_user yasmin boot -H node1,node1-eth1,node2,head-eth1
    places --booted
    [[ $output == "node1:0/2 node1:1/2 node2:0/1 head:0/1" ]]
    places -H head,head-eth1
    [[ $output == "head:0/2 head:1/2" ]]
}

@test "its ranks get different cores, run once, and lose no input" {
    (($(bounded yrun echo | wc -l) > 1)) || skip "it needs two cores"
    run -0 as_user yrun -H node1,node1-eth1 --bind-to core --stdin all \
        sh -c 'echo "$(grep Cpus_allowed_list /proc/self/status) $(cat)" | tee -a ran' <<<typed
    [[ $(sort -u <<<"$output" | grep -c typed) == 2 && $(wc -l <ran) == 2 ]]
}

@test "MPI libraries see one host" {
    for mpi in mpich openmpi; do
        run -0 as_user yrun -H node1,node1-eth1 "mpi_subject-$mpi" describe
        [[ $(grep -c 'host=node1 shared=2 ' <<<"$output") == 2 ]]
    done
}

@test "a list without aliases costs one login a host" {
    before=$(logins)
    places -H node1,node2
    (($(logins) == before + 2))
}

@test "no file or folder is left under another name, and none that was there is removed" {
    as_user touch out.10.77.0.1
    as_user yrun -H node1,fast,10.77.0.1,node2 --ppn 1 -o out.%h -e logs/%h/%r echo text
    [[ $(find . | LC_ALL=C sort | xargs) == ". ./logs ./logs/node1 ./logs/node1/0 ./logs/node2 ./logs/node2/1 ./out.10.77.0.1 ./out.node1 ./out.node2" ]]
    [[ $(cat out.node{1,2} | xargs) == "text text" ]]
}

@test "beside them, --keep-going tries and names a host that is down once" {
    seq 500000 >input
    for options in "--bind-to socket" --stage; do
        # shellcheck disable=SC2086
        run --separate-stderr -125 as_user yrun -v --keep-going $options --stdin all --summary job.json \
            -H nowhere,node1,fast,node2 cksum <input
        [[ ${#lines[@]} == 3 && $(uniq <<<"$output") == "$(cksum <input)" ]]
        [[ $(grep -c 'cannot reach nowhere' <<<"$stderr") == 1 ]]
        jq -e '.ranks[0] | .state == "skipped" and (.reason | startswith("cannot reach nowhere"))' job.json
    done
    run --separate-stderr -125 as_user yrun --keep-going --bind-to socket -H nowhere,node1,fast wc -c <input
    [[ $output == $'0\n0' ]]
}

@test "a host that fails at once does not cut short the wait for slow ones" {
    echo 'sleep 1.5' >>"$CLUSTER_HOME/.bashrc"
    run -125 as_user yrun -v --keep-going -H nowhere,node1,fast true
    sed -i '$d' "$CLUSTER_HOME/.bashrc"
    [[ ${output%%starting the ranks*} == *": ready"* ]]
}

@test "hosts that differ only in their addresses, as clones of a running machine do, are two" {
    echo "[[ \$SSH_CONNECTION != *' 10.77.1.1 '* ]] || until [ -e $PWD/go ]; do sleep 0.05; done" >>"$CLUSTER_HOME/.bashrc"
    as_user yrun -v -H node1,node1-eth1 printenv YASMIN_LOCAL_SIZE >out 2>err &
    eventually grep -q 'node1: ready' err
    as_root --on node1 ip address add 10.77.9.1/32 dev lo
    touch go
    wait $!
    as_root --on node1 ip address del 10.77.9.1/32 dev lo
    sed -i '$d' "$CLUSTER_HOME/.bashrc"
    [[ $(xargs <out) == "1 1" ]]
}

@test "two names with different settings are an error" {
    echo 'hosts: [{name: node1, env: {A: 1}}, {name: fast, env: {A: 2}}]' >hosts.yaml
    run -125 as_user yrun -f hosts.yaml touch ran
    [[ $output == "yrun: fast is another name of node1, so node1 is listed twice, with different environments" && ! -e ran ]]
}

@test "another user, and a container on the host's network, are other hosts" {
    as_root --on node1 unshare --uts sh -c 'hostname box && /usr/sbin/sshd -f "$0" -p 2222 -o PidFile=none' \
        "$TESTBED_DIR/sshd_config"
    printf 'node1\nnode1-eth1 port=2222\n' >hosts
    places -f hosts --ssh-option HostKeyAlias=node1
    [[ $output == "node1:0/1 box:0/1" ]]

    as_root --on node1 sh -c 'cp "$1" /run/keys && /usr/sbin/sshd -f "$0" -p 2223 -o PidFile=none -o AuthorizedKeysFile=/run/keys' \
        "$TESTBED_DIR/sshd_config" "$CLUSTER_HOME/.ssh/authorized_keys"
    printf 'node1\nroot@node1-eth1 port=2223\n' >hosts
    places -f hosts --ssh-option HostKeyAlias=node1
    [[ $output == "node1:0/1 node1:0/1" ]]
    as_user yrun -f hosts --ssh-option HostKeyAlias=node1 ring
}

@test "every rank reaches rank 0 at MASTER_ADDR" {
    cat >meet.py <<'END'
import os, socket, time
place = (os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
if os.environ["RANK"] == "0":
    with socket.create_server(("", place[1])) as server:
        socket.create_connection(place).close()
        for _ in range(int(os.environ["WORLD_SIZE"])):
            server.accept()
    print(place[0])
else:
    while socket.socket().connect_ex(place):
        time.sleep(0.02)
END
    for row in node1,node2=node1 node1-eth1,node2=node1-eth1 fast,node2=10.77.1.1 fast:2=10.77.1.1 \
        localhost,node2=head 127.0.0.1,node2=10.77.0.254; do
        run -0 as_user yrun -H "${row%=*}" --torch-env python3 meet.py
        [[ $output == "${row#*=}" ]]
    done
    run -0 as_user yrun -H fast,node2 --torch-env -x YASMIN_INTERFACES=eth0 python3 meet.py
    [[ $output == 10.77.0.1 ]]
    run -0 as_user yrun -H fast --torch-env -x MASTER_ADDR=mine printenv MASTER_ADDR
    [[ $output == mine ]]
}
