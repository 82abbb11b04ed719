#!/usr/bin/env bats
# Hosts that share no files with the caller: --stage, and yrun's own agent.
# shellcheck disable=SC2016,SC2034,SC2154 # variables are shared with logins.bash and with bats

load logins

# Puts a program and its library where only the head has them.
build_on_head() {
    APP=$(as_user mktemp -d /tmp/app.XXXXXX)
    as_user cp "$TREE/programs/staged_program" "$TREE/programs/libstaged_library.so" "$APP"
}

no_copies_left() {
    local host
    for host in node1 node2 node3; do
        [[ -z $(as_root --on $host find /tmp /dev/shm -maxdepth 1 -name 'yrun[.-]*') ]] || return 1
    done
}

@test "a program and its library reach hosts that lack them, and are removed" {
    build_on_head
    run -127 as_user yrun -H node1 "$APP/staged_program"
    run -0 as_user yrun --stage -H 'head,node[1-3]:2' "$APP/staged_program"
    [[ $(xargs <<<"$output") == "42 42 42 42 42 42 42" ]]
    eventually no_copies_left
}

@test "a large file passes down a tree unchanged, and each program goes to its own hosts" {
    { printf '#!/bin/sh\nmd5sum <"$0"; exit\n' && head -c 30000000 /dev/urandom; } >large
    printf '#!/bin/sh\nls "${0%%/*/*/*}"\n' >small
    chmod a+x large small
    run -0 as_user env YASMIN_FANOUT=2 yrun --stage -l -H head,node1,node2 ./large : -H node3 ./small
    [[ $(grep -c "^\[[012]\] $(md5sum <large)" <<<"$output") == 3 && $output == *"[3] 1"* && ${#lines[@]} == 4 ]]
}

@test "a system library goes only to a host that lacks it" {
    local library
    library=$(realpath "$(ldd /bin/bash | awk '/libtinfo/ { print $3 }')")
    sed '/^tester:/s|/bin/bash|/bin/sh|' "$TESTBED_DIR/passwd" >"$TESTBED_DIR/etc/passwd"
    touch unreadable && chmod 0 unreadable
    cover node2 "$library" --bind "$PWD/unreadable"
    run -0 as_user yrun --stage -l -H node1,node2 bash -c 'grep -m1 -o "/.*libtinfo.*" /proc/$$/maps; true'
    [[ $output == *"[0] $library"* && $output == *"[1] /tmp/yrun-stage."* ]]
}

@test "copies are private, and go when yrun or an agent is killed" {
    uninstall node1
    for victim in agent yrun; do
        rm -f ./*.ready
        as_user sh -c 'echo $$ >yrun.ready; exec yrun --stage -H node1 sh -c "echo \$PPID >agent.ready; exec sleep 600"' &
        eventually test -s agent.ready
        [[ $(as_root --on node1 sh -c 'stat -c %a /tmp/yrun[.-]*' | xargs) == "700 700" ]]
        kill -KILL "$(<$victim.ready)"
        wait $! || true
        eventually no_copies_left
    done
}

@test "a /tmp that is full or forbids programs is passed over" {
    uninstall node1
    cover node1 /tmp -t tmpfs -o noexec tmpfs
    cover node2 /tmp -t tmpfs -o size=4k tmpfs
    uninstall node2
    run -0 as_user yrun --stage -H node1,node2 readlink /proc/self/exe
    [[ $(grep -c '^/dev/shm/yrun-stage' <<<"$output") == 2 ]]
}

@test "a program or library that is missing here is named before any login" {
    build_on_head
    run -127 as_user yrun --stage -H nowhere ./absent
    [[ $output == "yrun: cannot run $PWD/absent: No such file"* ]]
    as_user rm "$APP/libstaged_library.so"
    run -125 as_user yrun --stage -H nowhere "$APP/staged_program"
    [[ $output == *"needs libstaged_library.so"* ]]
}

@test "hosts without yrun are sent one, by yrun or by each other, whatever the login shell" {
    for host in node1 node2 node3; do uninstall $host; done
    for way in libssh:bash ssh:tcsh libssh:fish; do
        sed "/^tester:/s|/bin/bash|$(command -v "${way#*:}")|" "$TESTBED_DIR/passwd" >"$TESTBED_DIR/etc/passwd"
        run -0 as_user env -u LD_LIBRARY_PATH YASMIN_FANOUT=2 yrun --via "${way%:*}" -H 'node[1-3]' \
            sh -c 'echo "$(readlink /proc/$PPID/exe)${LD_LIBRARY_PATH:-}"'
        [[ $(grep -c '^/tmp/yrun\.[^/]*/bin/yrun$' <<<"$output") == 3 ]]
    done
    eventually no_copies_left
}

@test "a host whose yrun lacks a library is sent another" {
    alter_yrun node1 's/libc\.so\.6/libX.so.6/'
    reaches node1 libssh
    reaches node1 ssh --via ssh
}

@test "another version is named, and --stage replaces it" {
    outdate node2
    fails_with "node2*version 9.9*and this one is*--stage" -H node1,node2
    [[ $(as_user yrun --stage -H node2 hostname) == node2 ]]
}

@test "a shared-memory program runs on hosts that have nothing of Yasmin" {
    uninstall node1
    uninstall node2
    run -0 as_user yrun -n 2 ring
    local expected
    expected=$(sort <<<"$output")
    run -0 as_user yrun --stage -H node1,node2 ring
    [[ $(sort <<<"$output") == "$expected" ]]
}

@test "MPI programs run under agents that were copied to their hosts" {
    cp "$TREE"/programs/mpi_subject-{mpich,openmpi} .
    uninstall node1
    uninstall node2
    touch empty
    cover node1 "$(realpath "$(c++ -print-file-name=libfmt.so)")" --bind "$PWD/empty"
    for mpi in mpich openmpi; do
        run -0 as_user yrun -x SKIP_FINALIZE=1 -H node1,node2 "./mpi_subject-$mpi" describe
        [[ $output == *"0/2 host=node1"* && $output == *"1/2 host=node2"* ]]
    done
}

@test "a booted host needs no yrun of its own, and takes staged files" {
    build_on_head
    uninstall node1
    as_user yasmin boot -H node1
    : >"$SSH/authorized_keys"
    run as_user yrun --stage -H node1 "$APP/staged_program"
    as_user yasmin halt
    [[ $output == 42 ]]
    eventually no_copies_left
}

@test "a file that several programs need is sent and kept once" {
    build_on_head
    run -0 as_user yrun --stage -H node1:3 -n 1 "$APP/staged_program" : -n 1 "$APP/staged_program" \
        : -n 1 sh -c 'stat -c %h /tmp/yrun-stage.*/[01]/*/*staged*'
    [[ $(sort <<<"$output" | xargs) == "2 2 2 2 42 42" ]]
}
