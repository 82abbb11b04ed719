#!/usr/bin/env bats
# OpenSSH 10 with its default PerSourcePenalties: launches do not lock this host out. LAUNCHES=200 tries more.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2094,SC2154 # variables are shared with logins.bash and with bats

CURRENT="openssh10 ${CURRENT:-}"
LAUNCHES=${LAUNCHES:-5} # four failed authentications lock a host out

load logins

# strict_sshd HOST [OPTION...]: the default port from here on. Its log has a line for each penalty.
strict_sshd() {
    SSHD_CONFIG=$TESTBED_DIR/sshd_config.default second_sshd "$1" -o LogLevel=DEBUG "${@:2}"
    configure "Port 2222"
}

is_idle() { ! pgrep -P "$(<"$1.pid")" >/dev/null; }

# penalties HOST COUNT
penalties() {
    eventually is_idle "$1"
    # It logs a penalty just after it has reaped the child, and answers this one only then.
    as_user ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
        -i "$TESTBED_DIR/.ssh/id_ed25519" -p 2222 -nq "$1" true
    run grep -E 'penalty of .* seconds for|penalty for .* already exists' "$1.log"
    ((${#lines[@]} == $2))
}

# launches STATUS YRUN_ARGUMENT...: with the variables in WITH.
launches() {
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        run "-$1" as_user env "${WITH[@]}" yrun -v "${@:2}"
    done
}

# answered QUESTION ANSWER: the same on a terminal, for node1.
answered() {
    sed -i /BatchMode/d "$SSH/config"
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        : >screen
        {
            eventually grep -q "$1" screen && echo "$2"
            eventually grep -q "is node1" screen
        } | as_user script -qec "yrun -H node1 sh -c 'echo is \$(hostname)'" /dev/null >>screen
    done
}

start_agent() {
    eval "$(as_user ssh-agent -s -a "$PWD/agent")"
    echo "$SSH_AGENT_PID" >agent.pid
    WITH=(SSH_AUTH_SOCK="$PWD/agent")
}

@test "the log shows the penalties that ssh itself earns" {
    strict_sshd node1
    run -255 as_user ssh -o UserKnownHostsFile=/dev/null node1 true
    run -255 as_user ssh -l nobody node1 true
    penalties node1 2
}

@test "a host key that is new, or certified, earns none" {
    new_key authority
    new_key host
    as_user ssh-keygen -q -s authority -I host -h -n node1 host.pub
    strict_sshd node1 -h "$PWD/host" -c "$PWD/host-cert.pub"
    echo "@cert-authority * $(<authority.pub)" >"$SSH/known_hosts"
    launches 0 -H node1 true
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        : >"$SSH/known_hosts"
        as_user yrun --ssh-option StrictHostKeyChecking=accept-new -H node1 true
    done
    configure "UserKnownHostsFile /dev/null"
    answered "continue connecting" yes
    penalties node1 0
}

@test "a passphrase earns none, whether typed or from SSH_ASKPASS, or beside an empty agent" {
    strict_sshd node1
    as_user ssh-keygen -q -p -N secret -f "$SSH/id_ed25519"
    answered "Enter passphrase" secret
    printf '#!/bin/sh\necho secret\n' >ask
    chmod a+x ask
    start_agent
    WITH+=(SSH_ASKPASS="$PWD/ask" SSH_ASKPASS_REQUIRE=force setsid -w)
    launches 0 -H node1 true
    penalties node1 0
}

@test "a user's certificate earns none, in a file or in the agent" {
    new_key authority
    strict_sshd node1 -o TrustedUserCAKeys="$PWD/authority.pub"
    start_agent
    rm "$SSH"/id_ed25519*
    for type in ed25519 rsa; do
        new_key "$SSH/id_$type" -t $type
        as_user ssh-keygen -q -s authority -I user -n tester "$SSH/id_$type.pub"
        launches 0 -H node1 true
        as_user env "${WITH[@]}" sh -c 'ssh-add -qD && ssh-add -q "$0"' "$SSH/id_$type"
        rm "$SSH/id_$type"*
        launches 0 -H node1 true
        [[ $output == *"logged in through libssh"* ]]
    done
    penalties node1 0
}

@test "a login that takes no key earns none" {
    # Like Kerberos or host-based login, this is a method that only ssh has.
    as_root --on node1 sh -c 'sed "s/^tester:[^:]*:/tester::/" /etc/shadow >shadow'
    cover node1 /etc/shadow --bind "$PWD/shadow"
    strict_sshd node1 -o PasswordAuthentication=yes -o PermitEmptyPasswords=yes
    rm "$SSH"/id_ed25519*
    launches 0 -H node1 true
    penalties node1 0
}

@test "a key that the host refuses, beside one that only ssh can use, earns one and is remembered" {
    strict_sshd node1
    new_key "$SSH/id_ecdsa" -t ecdsa
    as_user ssh-keygen -q -p -N secret -f "$SSH/id_ed25519"
    answered "Enter passphrase" secret
    penalties node1 1
    as_user ssh-keygen -q -p -P secret -N '' -f "$SSH/id_ed25519"
    reaches node1 libssh
}

@test "a server with no algorithm of libssh's earns one and is remembered, for an hour" {
    strict_sshd node1 -o MACs=umac-128-etm@openssh.com -o Ciphers=aes128-ctr
    launches 0 -H node1 true
    [[ $output == *"remembered in /tmp/yasmin-logins-4242"* ]]
    run -0 as_user yasmin doctor -H node1
    penalties node1 1
    as_user sh -c 'touch -d "61 minutes ago" /tmp/yasmin-logins-4242/*'
    as_user yrun -H node1 true
    penalties node1 2
}

@test "a refused login costs what it costs ssh, and is forgotten once it works" {
    strict_sshd node1 -o AuthorizedKeysFile="$PWD/keys" -o StrictModes=no -o "PerSourcePenalties min:600"
    launches 125 -H node1 true
    cp "$SSH/authorized_keys" keys
    chmod a+r keys
    penalties node1 $((LAUNCHES + 1))
    reaches node1 ssh
    reaches node1 libssh
}

@test "where there is no ssh, a refusal does not outlast its cause" {
    strict_sshd node1 -o AuthorizedKeysFile="$PWD/keys" -o StrictModes=no -o "PerSourcePenalties min:600"
    for first_path in "$PATH" /nowhere; do
        rm -f keys
        run -125 as_user env PATH="$first_path" "$TREE/bin/yrun" -H node1 /bin/true
        install -m 644 "$SSH/authorized_keys" keys
        as_user env PATH=/nowhere "$TREE/bin/yrun" -H node1 /bin/true
        reaches node1 libssh
    done
}

@test "logins that another host's failure cuts short earn none" {
    strict_sshd node1
    for via in libssh ssh; do
        launches 125 --via $via -H node1,nowhere true
    done
    penalties node1 0
}

@test "Ctrl-C during a login earns none" {
    strict_sshd node1
    for via in libssh ssh; do
        for command in "yrun --via $via -H node1 true" "yasmin doctor --via $via -H node1"; do
            kill -STOP "$(<node1.pid)"
            # shellcheck disable=SC2086
            "$TESTBED" run env --default-signal $command 3>&- &
            eventually is_connected
            kill -INT $!
            kill -CONT "$(<node1.pid)"
            wait $! || (($? == 130))
        done
    done
    penalties node1 0
}

@test "Ctrl-C does not wait for a login that is stuck" {
    strict_sshd node1
    kill -STOP "$(<node1.pid)"
    undo kill -CONT "$(<node1.pid)"
    "$TESTBED" run env --default-signal yrun -v --via ssh --ssh-option ConnectTimeout=1000 -H node1 true 2>err 3>&- &
    eventually is_connected
    sleep 3 # the time that a login has to authenticate
    kill -INT $!
    wait $! || (($? == 130))
    [[ $(<err) == *"got SIGINT"* && $(<err) != *"letting logins finish"* ]]
}

is_connected() { [[ $(as_root ss -Htn state established dport = 2222) ]]; }

@test "a relay that may not log in finds that out once, and then hands the host back untried" {
    for host in node{1,2,3}; do strict_sshd "$host"; done
    sed -i 's/^/from="10.77.0.254" /' "$SSH/authorized_keys"
    WITH=(YASMIN_FANOUT=2)
    launches 0 -H 'node[1-3]' true
    penalties node3 2 # one login through libssh, and one through ssh
}

@test "doctor and the count of the hosts' cores earn none" {
    strict_sshd node1
    : >"$SSH/known_hosts"
    configure "StrictHostKeyChecking accept-new"
    as_user yasmin doctor -H node1
    : >"$SSH/known_hosts"
    launches 0 --ppn cores -H node1 true
    penalties node1 0
}
