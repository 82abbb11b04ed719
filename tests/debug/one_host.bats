#!/usr/bin/env bats
# Backtraces, stacks and gdb on this machine.
# shellcheck disable=SC2016,SC2154

load debug

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -Sc 0
}

teardown() { end_job; }

@test "a crash is followed by its functions, files and lines, inlined ones too" {
    run -139 bounded yrun -n 3 crashing store 1
    [[ ${lines[0]} == "yrun: rank 1 on $(hostname) was killed by SIGSEGV"* ]]
    [[ ${lines[1]} == "yrun: backtrace of rank 1 (crashing, SIGSEGV at address 0x0):" ]]
    [[ ${lines[2]} == "yrun:     store at "*"$(place_of crashing.c 'bad store')" ]]
    [[ ${lines[3]} == "yrun:     compute at "*"$(place_of crashing.c 'call of store')" ]]
    [[ ${lines[4]} == "yrun:     main at "*"$(place_of crashing.c 'call of compute')" && ${#lines[@]} == 5 ]]
}

@test "ranks that crash alike give one backtrace, and with --keep-going each kind gives one" {
    run -139 bounded yrun -n 64 crashing store
    (($(grep -c backtrace <<<"$output") == 1))
    run bounded yrun --keep-going -n 8 crashing store : -n 8 crashing abort
    (($(grep -c backtrace <<<"$output") == 2))
}

@test "so do an abort, a null call, a stack overflow, another thread, and a program behind a script" {
    run -134 bounded yrun -n 1 crashing abort
    [[ $output == *"(crashing, SIGABRT):"$'\n'"yrun:     "*"abort in libc.so.6"$'\n'"yrun:     main at "* ]]
    run -139 bounded yrun -n 1 crashing call
    [[ $(uname -m) != x86_64 || ${lines[2]} == *"main at "*"$(place_of crashing.c 'bad call')" ]]
    ulimit -s 1024
    run -139 bounded yrun -n 1 crashing overflow
    [[ $output == *"$(place_of crashing.c recursion) (repeatedly)" && ${#lines[@]} -lt 6 ]]
    run -139 bounded yrun -n 1 crashing thread
    [[ $output == *"$(place_of crashing.c 'call of store')" ]]
    run -139 bounded yrun -n 1 sh -c 'crashing store; exit $?'
    [[ $output == *"(crashing, SIGSEGV"*"$(place_of crashing.c 'bad store')"* ]]
}

@test "there is no backtrace if the program copes, or with --no-backtrace" {
    run -7 bounded yrun -n 1 crashing handled
    ((${#lines[@]} == 1))
    run -0 bounded yrun -n 1 sh -c 'exec 2>/dev/null; crashing store; true'
    [[ -z $output ]]
    run -139 bounded yrun -n 1 --no-backtrace crashing store
    ((${#lines[@]} == 1))
}

@test "the user's own preloads come first, and an ignored signal stays ignored" {
    run -0 bounded yrun -n 1 -x LD_PRELOAD=libm.so.6 yrun -n 1 printenv LD_PRELOAD
    [[ $output =~ ^libm.so.6:[^:]*crash-hook.so$ ]]
    run -0 bounded yrun -n 1 sh -c 'trap "" ABRT; sh -c "kill -ABRT \$\$"'
}

@test "the hook is kept from a container's starter, behind a script too" {
    printf '#!/bin/sh\necho "$LD_PRELOAD"\n' >apptainer
    chmod +x apptainer
    for wrapper in "" env "sh -c" "bash -c"; do
        # shellcheck disable=SC2086
        run -0 bounded yrun -n 1 -x LD_PRELOAD=libm.so.6 $wrapper ./apptainer
        [[ ${output%:} == libm.so.6 ]]
    done
}

@test "a 32-bit program gets no warning from the loader, behind a script either" {
    echo '.globl _start; _start: mov $1, %eax; mov $0, %ebx; int $0x80' >narrow.s
    cc -m32 -nostdlib -pie -o narrow narrow.s && ./narrow || skip "no 32-bit programs here"
    run -0 bounded yrun -n 1 ./narrow : -n 1 sh -c ./narrow
    [[ -z $output ]]
}

@test "a program that cannot see the hook gets no warning from the loader" {
    unshare -rm true || skip "no namespaces here"
    run -0 bounded yrun -n 1 unshare -rm sh -c "mount -t tmpfs none '$TREE/libexec' && exec printenv YASMIN_RANK"
    [[ $output == 0 ]]
}

@test "the core file shows the crash, and nothing of the hook" {
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] && ulimit -Sc unlimited || skip "no core files here"
    run -139 bounded yrun -n 1 crashing store
    [[ $output == *"(core dumped)"* ]]
    run -0 bounded gdb -nx -batch -ex bt -ex 'print $_siginfo.si_code' "$TREE/programs/crashing" core*
    [[ $output == *"#0 "*"$(place_of crashing.c 'bad store')"*'$1 = 1' && $output != *"signal handler"* ]]
}

@test "--timeout prints one tree, and looks behind a wrapper" {
    run -124 bounded yrun --timeout 2s -n 1 true : -n 3 sh -c 'crashing store none; true'
    [[ ${lines[1]} == "yrun: stack traces:" && ${lines[2]} == "yrun: ranks 1-3:" ]]
    [[ ${lines[3]} == "yrun:     main at "*crashing.c:* && ${lines[4]} == "yrun:     sleep in libc.so.6" ]]
    [[ ${lines[5]} == "yrun: rank 0:" && ${lines[6]} == "yrun:     (ended)" ]]
}

@test "yasmin stacks says who holds the lock and who is late, and the job runs on" {
    in_background yrun -n 5 hanging lock
    eventually stacks_show "$DEADLOCK" bounded yasmin stacks "$job"
    touch go
    await_job
    [[ $status == 0 && ! -s err ]]
}

@test "yasmin stacks names the pages and locks that other hosts have" {
    in_background yrun -n 2 remote_waiter
    eventually stacks_show "*pause in *
ranks 0-1 wait for the lock at 0x200000000040, which node2 has
ranks 0-1 wait to store to the page at 0x200000010000, which node1 has
ranks 0-1 wait to load from the page at 0x200000020000, whose home node3 has not answered" bounded yasmin stacks "$job"
}

@test "only a group's own members are awaited" {
    in_background yrun -n 4 hanging halves
    eventually stacks_show "*"$'\n'"rank 1 waits in sci_barrier, which rank 3 has not reached" \
        bounded yasmin stacks "$job"
}

@test "OpenSHMEM's calls have the names that the program knows" {
    YASMIN_DEADLOCK=off in_background yrun -n 3 hanging shmem
    eventually stacks_show "*rank 0:* shmem_long_wait_until*ranks 1-2 wait in shmem_barrier_all, which rank 0 has*" \
        bounded yasmin stacks "$job"
}

@test "--gdb refuses what it cannot do" {
    run -125 bounded yrun -n 2 --gdb 2 true
    [[ $output == "yrun: --gdb names rank 2, but the job has 2 ranks" ]]
    run -125 bounded yrun -n 2 --gdb 0-2000000000 true
    run -125 bounded yrun -n 2 --gdb first true
    run -125 bounded yrun -n 2 --gdb 0 true </dev/null
    [[ $output == *"needs a terminal"* ]]
}

@test "a host without gdb is named, and the job ends" {
    gdb_on_terminal "yrun -n 1 -x PATH=/nowhere --gdb 0 /bin/true"
    await_job
    ((status == 125))
    screen_shows "$(hostname): gdb did not attach"
}

@test "gdb starts at main, takes Ctrl-C, and leaves the rank's status and the terminal alone" {
    gdb_on_terminal 'trap : INT; before=$(stty -g); yrun -n 1 --gdb 0 crashing store none
        echo "status $?"; [ "$before" = "$(stty -g)" ] && echo restored'
    screen_shows "Temporary breakpoint"
    type_keys 'print argc * 14\n'
    screen_shows '= 42'
    type_keys 'continue\n'
    screen_shows 'Continuing.'
    type_keys '\003'
    screen_shows 'received signal SIGINT'
    type_keys 'signal SIGUSR1\n'
    screen_shows 'status 138'
    screen_shows restored
}
