#!/usr/bin/env bats
# The examples, alone and on one host.

load ../support/scenario
load examples

@test "with no launcher, a program is rank 0 of 1" {
    check_all_to_all 1 bounded
    check_rings 1 bounded
}

@test "all-to-all on one host" { check_all_to_all 5 bounded yrun -n 5; }
@test "rings on one host" { check_rings 5 bounded yrun -n 5; }
@test "the stencil on one host gives what one rank gives" { check_ripples 3 bounded yrun -n 3; }
@test "a job large enough to pack its start-up data" { check_rings 40 bounded yrun -n 40; }
@test "under MPICH's launcher" { check_rings 3 bounded mpiexec.hydra -n 3; }

@test "a launcher whose PMI cannot be used gets a message, and no job of one" {
    run ! bounded mpiexec.hydra -pmi-port -n 2 ring
    [[ $output == *"leave out -pmi-port"* && $output != *hello* ]]
    run -1 bounded env PMI_FD=77 ring
    [[ $output == *"descriptor 77, the launcher's PMI socket, is not open"* ]]
}
