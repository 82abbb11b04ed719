#!/usr/bin/env bats
# The ways to a host: configurations, login shells, rsh, and hosts that are busy or down.
# shellcheck disable=SC2016,SC2034,SC2154 # variables are shared with logins.bash and with bats

load logins

@test "aliases, includes, Match blocks, ports and key files take the fast way" {
    second_sshd node2
    mv "$SSH/id_ed25519" "$SSH/for node2"
    printf '%s\n' "Host my_*" "HostName NODE2" "Match final host node2" "Port=2222" >"$SSH/more"
    configure "Include mo*" 'IdentityFile "~/.ssh/for %h" # a comment' "Host elsewhere" "ProxyJump nowhere"
    reaches my_node libssh
}

@test "a hostfile's user and port, and --ssh-option, outrank the configuration" {
    second_sshd node1
    configure "User nobody" "Port 1"
    echo "tester@node1 port=2222" >hosts
    for via in libssh ssh; do
        [[ $(as_user yrun --via $via -f hosts whoami) == tester ]]
        reaches node2 $via --via $via --ssh-option User=tester --ssh-option Port=22
    done
}

@test "a jump host works, and its failure to pass on is named" {
    as_root ip route add prohibit 10.77.0.3
    undo as_root ip route del prohibit 10.77.0.3
    configure "Host node3" "ProxyJump node1" "Host closed" "HostName node2" "Port 1" "ProxyJump node1"
    reaches node3 ssh
    fails_with "closed*Connection refused" -H closed
    fails_with "node3*ProxyJump*needs the system's ssh" -H node3 --via libssh
}

@test "a control master is used, and outlives the job that started it" {
    configure "ControlMaster auto" "ControlPath $PWD/master" "ControlPersist 60"
    undo as_user ssh -q -O exit node1
    as_user yrun -H node1 true
    : >"$SSH/authorized_keys"
    reaches node1 ssh
}

@test "Match exec is left to ssh" {
    configure 'Match originalhost far exec "true"' "HostName node2"
    reaches far ssh
    reaches node1 libssh
}

@test "whoever asks for post-quantum key exchange gets it" {
    second_sshd node1 -o LogLevel=DEBUG
    configure "Port 2222" "KexAlgorithms ^sntrup761x25519-sha512@openssh.com"
    as_user yrun -H node1 true
    [[ $(grep -o 'kex: algorithm: [a-z]*' node1.log) == "kex: algorithm: sntrup" ]]
}

@test "a server that demands what libssh lacks is reached through ssh" {
    second_sshd node1 -o MACs=umac-128-etm@openssh.com -o Ciphers=aes128-ctr
    configure "Port 2222"
    reaches node1 ssh
}

@test "settings for interactive sessions do not get in the way" {
    configure "RequestTTY force" "RemoteCommand exit 3" "PermitLocalCommand yes" "LocalCommand echo noise" \
        "LocalForward 7000 localhost:22" "ExitOnForwardFailure yes" "StdinNull yes"
    for via in libssh ssh; do
        [[ $(as_user yrun --via $via -H node1,node2 printf 'a\n') == $'a\na' ]]
    done
}

@test "a configuration that ssh rejects is rejected" {
    chmod 666 "$SSH/config"
    refuses node1 "Bad owner or permissions"
    chmod 600 "$SSH/config"
    configure "Host elsewhere" "Prot 22"
    refuses node1 "line 3: Bad configuration option"
}

@test "noisy start-up files and any login shell work, wherever yrun is installed" {
    local odd="$PWD/it's a \\ \$place! *"
    mkdir -p "$odd" "$CLUSTER_HOME/.config/fish"
    cp -a "$TREE/bin" "$odd"
    chown -R 4242 "$CLUSTER_HOME/.config"
    for file in .bashrc .cshrc .config/fish/config.fish; do
        echo 'seq 20000; printf "no newline"; sh -c "echo complaint >&2"' >"$CLUSTER_HOME/$file"
    done
    for shell in bash tcsh fish; do
        sed "/^tester:/s|/bin/bash|$(command -v $shell)|" "$TESTBED_DIR/passwd" >"$TESTBED_DIR/etc/passwd"
        for via in libssh ssh; do
            run -0 as_user "$odd/bin/yrun" --via $via -H node1 sh -c 'readlink /proc/$PPID/exe'
            [[ $output == "$odd/bin/yrun" ]]
        done
    done
}

@test "a login that ends by itself is quoted" {
    echo 'echo "Closed for maintenance"; exit' >"$CLUSTER_HOME/.bashrc"
    fails_with "node1*Closed for maintenance" -H node1
    fails_with "node1*Closed for maintenance" -H node1 --via ssh
}

@test "a connection that MaxStartups drops is tried again" {
    second_sshd node1 -o MaxStartups=1
    configure "Port 2222"
    for via in libssh ssh; do
        : >log
        as_user bash -c 'until exec 3<>/dev/tcp/node1/2222 && read -r -u 3 && [[ $REPLY == SSH* ]]; do :; done
            touch held; until grep -q "trying again" log; do sleep 0.02; done; rm held' &
        eventually test -e held
        [[ $(as_user yrun -v --via $via -H node1 hostname 2>>log) == node1 ]]
        wait $!
    done
}

@test "a connection that is turned away in good order is tried again too" {
    printf '%s\n' '[ -e tried ] && exec ssh -F /dev/null -W node1:22 node2' \
        'touch tried; printf "Not allowed at this time\r\n"; read -r version' >proxy
    configure "ProxyCommand sh proxy"
    reaches node1 ssh
    [[ $stderr == *"MaxStartups and PerSourcePenalties; trying again"* ]]
}

@test "a host that cannot be reached is named with the cause, and no other host starts" {
    refuses nowhere "Name or service not known"
    configure "Host node2" "Port 1"
    refuses node2 "Connection refused"
    fails_with "node2*Connection refused" -H 'node[1-3]'
}

@test "a host that says nothing is given up on" {
    second_sshd node1
    configure "ConnectTimeout 1" "Host node1" "Port 2222" "Host silent" "HostName 10.77.0.99"
    as_root ip neighbour replace 10.77.0.99 lladdr 02:00:00:00:00:99 dev eth0
    fails_with "silent*timed out" -H silent
    kill -STOP "$(<node1.pid)"
    undo kill -CONT "$(<node1.pid)"
    fails_with "node1*said nothing for 1 s" -H node1
}

@test "logins under way do not hold up the end of a job" {
    configure "ConnectTimeout 1000" "Host silent" "HostName 10.77.0.99"
    as_root ip neighbour replace 10.77.0.99 lladdr 02:00:00:00:00:99 dev eth0
    fails_with nowhere -H silent,nowhere
    fails_with nowhere -H silent,nowhere --via ssh
    run -1 pgrep -f "^ssh .* silent .*$TREE"
}

@test "a session that dies under a job is named, without the login's noise" {
    echo 'echo Welcome >&2' >"$CLUSTER_HOME/.bashrc"
    for via in libssh ssh; do
        run -125 as_user yrun --via $via -H node1 sh -c 'pid=$$
            until grep -q ^sshd /proc/$pid/comm; do pid=$(($(ps -o ppid= -p $pid))); done
            kill -KILL $pid; exec sleep 600'
        [[ ${#lines[@]} == 1 && $output == *node1*closed* ]]
    done
}

@test "streams carry every byte both ways at once, then the end and the last error" {
    for via in libssh ssh; do
        run -0 as_user echo_agents 20000000 $via node1 node2
        [[ $(sort <<<"$output") == $'node1 20000000 goodbye\nnode2 20000000 goodbye' ]]
    done
}

@test "a stream survives new session keys" {
    second_sshd node1 -o RekeyLimit=256K
    configure "Port 2222"
    [[ $(as_user echo_agents 20000000 libssh node1) == "node1 20000000 goodbye" ]]
}

rsh_listens() { [[ $(as_root --on "$1" ss -Hltn sport = 514) ]]; }

@test "rsh works against a real rshd, whose refusal is named" {
    echo "shell stream tcp nowait root /usr/sbin/in.rshd in.rshd" >inetd.conf
    for host in node1 node2; do
        "$TESTBED" root --on $host /usr/sbin/inetd -i "$PWD/inetd.conf" 3>&- &
        echo $! >$host.pid
        eventually rsh_listens $host
    done
    : >"$SSH/authorized_keys"
    fails_with "node1*Authentication failure" --via rsh -H node1
    as_user sh -c 'echo head >~/.rhosts; chmod 600 ~/.rhosts'
    [[ $(as_user yrun --via rsh -H node1,node2 hostname | sort | xargs) == "node1 node2" ]]
    head -c 20000000 /dev/urandom >data
    as_user yrun --via rsh -H node1 cat <data >copy
    cmp data copy
}

@test "a local job loads neither libssh nor OpenSSL" {
    run -0 as_user env LD_DEBUG=files yrun -n 1 true
    [[ $output == *file=libc.so* && $output != *libssh* && $output != *libcrypto* ]]
}
