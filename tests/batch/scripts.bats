#!/usr/bin/env bats
# What yasmin submit writes and refuses, with no manager to talk to.

load ../support/scenario

setup() { cd "$BATS_TEST_TMPDIR" || return; }

directives() { yasmin submit --dry-run "$@" -- ./app | sed -n 's/^#\(SBATCH\|CCS\) //p' | grep -v ^--cwd | xargs; }

@test "one set of options becomes either manager's directives" {
    options=(--nodes 2 --ppn 8 --cpus-per-rank 2 --mem 4G --time 1h30m --account g --array 1-9:2 --exclusive -o /%j.%a)
    [[ $(directives --to slurm "${options[@]}") == "--job-name=app --nodes=2 --ntasks-per-node=8 --cpus-per-task=2 \
--mem=4096M --time=90 --account=g --output=/%A.%a --open-mode=append --array=1-9:2 --exclusive" ]]
    [[ $(directives --to ccs "${options[@]}") == "--res=rset=2:ncpus=16:mpiprocs=8:ompthreads=2:mem=4194304k,place=:excl \
-t 90m -N app -g g -J 1-9:2 --stdout=/%A.%a -j" ]]
}

@test "what sites ask for reaches Slurm, and CCS refuses it by name" {
    while IFS='|' read -r option value directive; do
        [[ " $(directives --to slurm --nodes 2 --ppn 3 "$option" "$value") " == *" $directive "* ]]
        run -125 yasmin submit --to ccs --dry-run "$option" "$value" -- ./app
        [[ $output == *"$option works only with Slurm"* ]]
    done <<'END'
--partition|short,long|--partition=short,long
--qos|debug|--qos=debug
--constraint|a100|--constraint=a100
--reservation|course|--reservation=course
--gpus-per-rank|2|--ntasks=6 --ntasks-per-node=3 --gpus-per-task=2
--array|1-9%2|--array=1-9:1%2
--signal|USR1|--signal=USR1@60
--signal|sigterm@5m|--signal=TERM@300
--signal|B:12@90|--signal=B:USR2@90
END
}

@test "ranks that are in no step get their warning through yrun" {
    [[ $(directives --to slurm --signal USR1 --yrun=--via=ssh) == *--signal=B:USR1@60* ]]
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
--array 1-5%0 -- app|"1-5%0" is not a range
--signal USR3 -- app|"USR3" is not a signal
--signal KILL -- app|SIGKILL cannot warn
--signal USR1@20h -- app|between 1 and 65535 s
--signal USR1@5m --time 5m -- app|300 s before the end of a job of 300 s
--yrun=--colour -- app|--yrun: unknown option "--colour"
--yrun=--grace=soon -- app|--grace: "soon"
--yrun=--help -- app|would run nothing
--yrun=-l --yrun=verbose -- app|"verbose" would be the program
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
