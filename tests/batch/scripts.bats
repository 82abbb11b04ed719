#!/usr/bin/env bats
# What yasmin submit writes and refuses, with no manager to talk to.

load ../support/scenario

setup() { cd "$BATS_TEST_TMPDIR" || return; }

directives() { yasmin submit --dry-run "$@" -- ./app | sed -n 's/^#\(SBATCH\|CCS\) //p' | grep -v ^--cwd | xargs; }

@test "one set of options becomes either manager's directives" {
    options=(--nodes 2 --ppn 8 --cpus-per-rank 2 --mem 4G --time 1h30m --account g --array 1-9:2 --exclusive -o /%j.%a)
    [[ $(directives --to slurm "${options[@]}") == "--job-name=app --nodes=2 --ntasks-per-node=8 --cpus-per-task=2 \
--mem=4096M --time=90 --account=g --output=/%A.%a --array=1-9:2 --exclusive" ]]
    [[ $(directives --to ccs "${options[@]}") == "--res=rset=2:ncpus=16:mpiprocs=8:ompthreads=2:mem=4194304k,place=:excl \
-t 90m -N app -g g -J 1-9:2 --stdout=/%A.%a -j" ]]
}

@test "CCS gets enough chunks however the ranks are given" {
    [[ $(directives --to ccs -n 5) == "--res=rset=5:ncpus=1:mpiprocs=1 "* ]]
    [[ $(directives --to ccs -n 5 --nodes 2) == "--res=rset=2:ncpus=3:mpiprocs=3 "* ]]
    [[ $(directives --to ccs -n 5 --ppn 2) == "--res=rset=3:ncpus=2:mpiprocs=2 "* ]]
}

@test "a wrong value is refused by name" {
    while IFS='|' read -r words cause; do
        # shellcheck disable=SC2086
        run -125 yasmin submit --to slurm --dry-run $words
        [[ $output == *"$cause"* ]]
    done <<'END'
--nodes 0 -- app|--nodes 0
--mem 4 -- app|"4" is not an amount of memory
--array 5-1 -- app|"5-1" is not a range
--time soon -- app|"soon"
-o missing/out -- app|cannot write to "missing/out"
-n 5 --nodes 2 --ppn 2 -- app|5 ranks do not fit
--nodes 2 --|name the program
--colour -- app|--colour
END
    run -125 yasmin cancel --to slurm ../1
    [[ $output == *"is not a job id" ]]
}

@test "the job's directory keeps the name by which it was entered" {
    mkdir mounted_here
    ln -s mounted_here shared
    cd shared
    yasmin submit --to slurm --dry-run -- ./app | grep -q "^cd .*/shared'\? "
}
