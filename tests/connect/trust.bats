#!/usr/bin/env bats
# Host keys and users' keys: yrun logs in exactly where the real ssh does.
# shellcheck disable=SC2016,SC2034,SC2154 # variables are shared with logins.bash and with bats

load logins

@test "a known host and a plain key need no ssh program" {
    run -0 as_user env PATH=/nowhere "$TREE/bin/yrun" -H 'node[1-3]' /bin/hostname
    [[ $(sort <<<"$output" | xargs) == "node1 node2 node3" ]]
}

@test "an unknown host key is refused and not recorded" {
    : >"$SSH/known_hosts"
    refuses node1 "host key is unknown"
    [[ ! -s $SSH/known_hosts ]]
}

@test "a changed host key is refused, and its line is named" {
    new_key other
    printf '# a comment\n\nnode1 %s\n' "$(<other.pub)" >"$SSH/known_hosts"
    refuses node1 "host key has changed*known_hosts:3"
    configure "StrictHostKeyChecking accept-new"
    refuses node1 "host key has changed"
}

@test "a revoked host key is refused, even though it is also listed as known" {
    echo "@revoked * $HOST_KEY" >>"$SSH/known_hosts"
    refuses node1 "host key is revoked"
}

@test "a key in RevokedHostKeys is refused" {
    echo "$HOST_KEY" >revoked
    configure "RevokedHostKeys $PWD/revoked"
    refuses node1 "host key is revoked"
}

@test "a negated pattern keeps a key from a host" {
    echo "node*,!node2 $HOST_KEY" >"$SSH/known_hosts"
    reaches node1 libssh
    refuses node2 "host key is unknown"
}

@test "hashed names, a second known_hosts file and HostKeyAlias are found" {
    echo "cluster $HOST_KEY" >second
    ssh-keygen -H -f second
    chmod a+r second
    : >"$SSH/known_hosts"
    configure "UserKnownHostsFile ~/.ssh/known_hosts $PWD/second" "Host node1" "HostKeyAlias cluster"
    reaches node1 libssh
    refuses node2 "host key is unknown"
}

@test "accept-new records the key, and the next login takes the fast way" {
    : >"$SSH/known_hosts"
    configure "StrictHostKeyChecking accept-new"
    reaches node1 ssh
    reaches node1 libssh
}

@test "a cluster that keeps no host keys takes the fast way" {
    configure "StrictHostKeyChecking no" "UserKnownHostsFile /dev/null"
    reaches node1 libssh
}

@test "of a host's keys, the known one is asked for" {
    new_key rsa -t rsa -b 2048
    second_sshd node1 -h "$PWD/rsa"
    echo "[node1]:2222 $(<rsa.pub)" >"$SSH/known_hosts"
    configure "Port 2222" "UpdateHostKeys no"
    reaches node1 libssh
    configure "RequiredRSASize 3072"
    refuses node1 "key length"
}

@test "host and user certificates work" {
    new_key authority
    new_key host
    as_user ssh-keygen -q -s authority -I host -h -n node1 host.pub
    as_user ssh-keygen -q -s authority -I user -n tester "$SSH/id_ed25519.pub"
    second_sshd node1 -h "$PWD/host" -c "$PWD/host-cert.pub" -o TrustedUserCAKeys="$PWD/authority.pub"
    echo "@cert-authority * $(<authority.pub)" >"$SSH/known_hosts"
    rm "$SSH/authorized_keys"
    configure "Port 2222"
    reaches node1 ssh
}

@test "RSA and ECDSA keys work, after a key that is not accepted" {
    new_key "$SSH/id_rsa" -t rsa -b 2048
    new_key "$SSH/id_ecdsa" -t ecdsa
    for type in rsa ecdsa; do
        cat "$SSH/id_$type.pub" >"$SSH/authorized_keys"
        reaches node1 libssh
    done
}

@test "a key that is not authorised is refused" {
    : >"$SSH/authorized_keys"
    refuses node1 "login was refused*Permission denied"
}

@test "a private key that others can read is not used" {
    chmod 644 "$SSH/id_ed25519"
    refuses node1 "bad permissions"
}

@test "a key in ssh-agent works, unless the configuration rules it out" {
    eval "$(as_user ssh-agent -s -a "$PWD/agent")"
    echo "$SSH_AGENT_PID" >agent.pid
    WITH=(SSH_AUTH_SOCK="$PWD/agent")
    as_user env "${WITH[@]}" ssh-add -q "$SSH/id_ed25519"
    rm "$SSH"/id_ed25519*
    reaches node1 libssh
    configure "Host node2" "IdentitiesOnly yes" "Host node3" "IdentityAgent none"
    refuses node2 "login was refused"
    refuses node3 "login was refused"
}

@test "host-based login works" {
    mkdir etc
    cp "$TESTBED_DIR/host_key" etc/ssh_host_ed25519_key
    cp "$TESTBED_DIR/host_key.pub" etc/ssh_host_ed25519_key.pub
    printf '%s\n' "EnableSSHKeysign yes" "HostbasedAuthentication yes" "Port 2222" >etc/ssh_config
    as_user sh -c 'echo head >~/.shosts'
    rm "$SSH"/id_ed25519*
    second_sshd node1 -o HostbasedAuthentication=yes -o IgnoreRhosts=no -o HostbasedUsesNameFromPacketOnly=yes
    cover head /etc/ssh --bind "$PWD/etc"
    if uses openssh10; then # whose ssh-keysign is not setuid
        chown 4242 etc/*
        cover head "$CONDA_ROOT/openssh10/etc" --bind "$PWD/etc"
    fi
    reaches node1 ssh
}

asked() { (($(grep -c "$2" screen) >= $1)); }

@test "on a terminal, ssh asks its questions for one host at a time" {
    as_user ssh-keygen -q -p -N secret -f "$SSH/id_ed25519"
    : >"$SSH/config"
    : >"$SSH/known_hosts"
    : >screen
    {
        for host in 1 2; do
            eventually asked $host "continue connecting" && echo yes
            eventually asked $host "Enter passphrase" && echo secret
        done
        eventually asked 2 "is node"
    } | as_user script -qec "yrun -H node1,node2 sh -c 'echo is \$(hostname)'" /dev/null >>screen
    asked 2 "is node"
    run -1 grep secret screen
}

@test "a passphrase goes to ssh, and only what is typed after it goes to the rank" {
    as_user ssh-keygen -q -p -N secret -f "$SSH/id_ed25519"
    : >"$SSH/config"
    : >screen
    {
        eventually asked 1 "Enter passphrase" && echo secret
        eventually asked 1 "ready to read" && echo text
        eventually asked 1 "read: "
    } | as_user script -qec "yrun -H node1 sh -c 'echo ready to read; read -r l; echo read: \$l'" /dev/null >>screen
    asked 1 "read: text"
}

@test "a control master behind a jump host serves the job that asked on a terminal, and outlives it" {
    as_user ssh-keygen -q -p -N secret -f "$SSH/id_ed25519"
    : >"$SSH/config"
    configure "ControlMaster auto" "ControlPath $PWD/to-%h" "ControlPersist 60" "Host node2" "ProxyJump node1"
    for host in node1 node2; do undo as_user ssh -q -O exit $host; done
    : >screen
    {
        for host in 1 2; do eventually asked $host "Enter passphrase" && echo secret; done
        eventually asked 1 "is node2"
    } | as_user script -qec "yrun -H node2 sh -c 'echo is \$(hostname)'" /dev/null >>screen
    : >"$SSH/authorized_keys"
    reaches node2 ssh
}

@test "Ctrl-C at a question ends the job, and leaves the terminal as it was" {
    as_user ssh-keygen -q -p -N secret -f "$SSH/id_ed25519"
    : >"$SSH/config"
    : >screen
    {
        eventually asked 1 "Enter passphrase" && printf 'sec\3'
        eventually asked 1 "status"
    } | as_user env --default-signal SHELL=/bin/sh script -qec \
        'trap : INT; stty -g >before; yrun -H node1,node2 true; status=$?; stty -g >after; echo status $status' \
        /dev/null >>screen
    asked 1 "status 130"
    cmp before after
}

@test "with no terminal, a key with a passphrase is refused, or goes to SSH_ASKPASS" {
    rm "$SSH"/id_ed25519*
    new_key "$SSH/id_ecdsa" -t ecdsa -m PEM -N secret
    cat "$SSH/id_ecdsa.pub" >"$SSH/authorized_keys"
    : >"$SSH/config"
    WITH=(-u SSH_ASKPASS setsid -w)
    fails_with "login was refused" -H node1
    printf '#!/bin/sh\necho secret\n' >ask
    chmod a+x ask
    WITH=(SSH_ASKPASS="$PWD/ask" SSH_ASKPASS_REQUIRE=force)
    reaches node1 ssh
}
