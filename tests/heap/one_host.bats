#!/usr/bin/env bats
# The heap on one host.

load ../support/scenario
load checks

export YASMIN_MEMORY=96M

@test "a block that is freed twice ends the job with one message" { check_double_frees bounded yrun -n 3; }
@test "so does a free of what is no block" { check_foreign_pointers bounded yrun -n 3; }
@test "a double free is caught without a launcher" { run -1 bounded freeing_twice 64 f0 f0 && [[ $output == *"freed twice"* ]]; }
@test "freed memory goes back to the system and to the budget" { bounded yrun -n 3 heap_memory large small reserve; }
@test "any rank uses nested containers, on any heap" { bounded yrun -n 3 containing nested objects tied; }
