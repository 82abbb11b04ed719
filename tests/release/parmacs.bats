#!/usr/bin/env bats
# PARMACS programs on one host.

load ../support/scenario
load parmacs

setup_file() { build_macros "$BATS_FILE_TMPDIR/macros"; }
setup() { cd "$BATS_FILE_TMPDIR" || return; }

@test "without a launcher the workers are threads" { check_macros 3 1 bounded ./macros; }
@test "each rank gets one worker" { check_macros 3 3 bounded yrun -n 3 ./macros; }
@test "further workers become threads of the ranks" { check_macros 5 2 bounded yrun -n 2 ./macros; }
@test "ranks without a worker stand by" { check_macros 2 2 bounded yrun -n 4 ./macros; }

@test "a program may be linked without PIE" {
    build_macros fixed -no-pie -fno-pie
    check_macros 2 2 bounded yrun -n 2 ./fixed
}

@test "a forked child has its own globals and allocated memory" {
    bounded ./macros 2 fork
    bounded yrun -n 2 ./macros 2 fork
}

@test "the variables of an object that did not pass through m4 are shared too" {
    echo 'long plain_zero, plain_seven = 7;' >plain.c
    ycc -o mixed plain.c macros.c
    bounded yrun -n 3 ./mixed 3 plain
}

@test "a worker's exit ends the program with its status" {
    run -3 bounded yrun -n 3 ./macros 3 exit 3
    run -0 bounded yrun -n 3 ./macros 3 exit 0
    [[ -z $output ]]
}

@test "CREATE inside a worker is refused" {
    run -1 bounded yrun -n 2 ./macros 2 nest
    [[ $output == *"only the master may use CREATE"* ]]
}

@test "misuse of a lock is named" {
    run -1 bounded yrun -n 2 ./macros 2 unallocated
    [[ $output == *"a synchronisation macro was given NULL"* ]]
    run -1 bounded yrun -n 2 ./macros 2 unlocked
    [[ $output == *"CONDVARWAIT: this rank does not hold the mutex"* ]]
}

@test "different programs in one job are refused" {
    build_macros other -no-pie -fno-pie
    run -1 bounded yrun -n 1 ./macros 2 team : -n 1 ./other 2 team
    [[ $output == *"do not lie at the same addresses"* ]]
}
