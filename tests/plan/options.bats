#!/usr/bin/env bats
# yrun's options, defaults and other names, on this machine.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # commands for the ranks' shells; bats's subshells and $stderr

load ../support/scenario

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export YASMIN_CONFIG_DIR=$PWD/site XDG_CONFIG_HOME=$PWD/user
    mkdir -p site user/yasmin
    COMPAT=$TREE/libexec/yasmin/compat
}

hosts_of() { bounded "$@" | cut -d ' ' -f 2 | xargs; }
cores() { lscpu -p=cpu,core,socket | awk -F, -v ours=" $(python3 -c 'import os; print(*os.sched_getaffinity(0))') " 'index(ours, " " $1 " ") { seen[$2, $3] } END { print length(seen) }'; }

@test "--dry-run prints a line for each rank and starts nothing" {
    run -0 --separate-stderr bounded yrun --dry-run -f - -n 2 touch 'a b' : -n 1 echo $'c\nd' <<<$'x.invalid\ny.invalid:2'
    [[ $output == "0 x.invalid touch 'a b'"$'\n'"1 y.invalid touch 'a b'"$'\n''2 y.invalid echo "c\nd"' ]]
    [[ -z $stderr && ! -e 'a b' ]]
}

@test "a million ranks on 100,000 hosts are planned" {
    seq -f 'node%g.cluster slots=10' 100000 >hosts
    bounded yrun --dry-run -f hosts --map-by node app >plan
    [[ $(wc -l <plan) == 1000000 && $(tail -n 1 plan) == "999999 node100000.cluster app" ]]
}

@test "a malformed hostfile or a wrong option gives 125 and one message" {
    printf 'a\nb slots=two\n' >hosts
    run -125 --separate-stderr bounded yrun -f hosts true
    [[ -z $output && $stderr == 'yrun: hosts:2: "slots=two" is not a number' ]]
    run -125 --separate-stderr bounded yrun -N 2 true
    [[ -z $output && $stderr == "yrun: -N: "*--ppn* ]]
}

@test "--help is short" {
    run -0 bounded yrun --help
    ((${#lines[@]} <= 60))
    [[ $output == *Placement:*Examples:* ]]
}

@test "with no hosts there is a rank on each core of the CPU set" {
    [[ $(bounded yrun echo | wc -l) == "$(cores)" ]]
    first=$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    [[ $(bounded taskset -c "$first" yrun echo | wc -l) == 1 ]]
}

@test "the user's yrun.yaml overrides the site's, and the command line both" {
    printf 'ppn: 3\nlabel: true\nhostfile: hosts\nenvironment: {A: site, B: site, C: site}\n' >site/yrun.yaml
    printf 'ppn: 1\nenvironment: [B=user, C=user]\nmca: {btl: self}\n' >user/yasmin/yrun.yaml
    echo localhost >site/hosts
    run -0 bounded yrun -x C=line sh -c 'echo $A $B $C $OMPI_MCA_btl'
    [[ $output == "[0] site user line self" ]]
    run -0 bounded yrun --label=false echo plain
    [[ $output == plain ]]
    [[ $(hosts_of yrun --dry-run -H a --ppn 2 app) == "a a" ]]
    [[ $(LSB_MCPU_HOSTS='b 4' hosts_of yrun --dry-run app) == b ]]
}

@test "a fault in yrun.yaml is named with its line" {
    printf 'label: true\ngrase: 5s\n' >user/yasmin/yrun.yaml
    run -125 bounded yrun true
    [[ $output == "yrun: $PWD/user/yasmin/yrun.yaml:2: unknown key \"grase\""* ]]
    printf '\ngrace: soon\n' >user/yasmin/yrun.yaml
    run -125 bounded yrun true
    [[ $output == *'yrun.yaml:2: grace: "soon" is not a time'* ]]
}

@test "MPIEXEC_TIMEOUT stands for --timeout" {
    MPIEXEC_TIMEOUT=0.1 run -124 bounded yrun -n 1 sleep 50
    MPIEXEC_TIMEOUT=0.001 run -0 bounded yrun -n 1 --timeout 50 sleep 0.1
}

@test "--clean-env passes on only what is named" {
    KEPT=1 KEPT_TOO=2 LOST=3 run -0 bounded yrun -n 1 --clean-env -x 'KEPT*' -x $'NEW=a  b\nc=d' \
        sh -c 'printf "%s|" "$KEPT" "$KEPT_TOO" "$LOST" "$NEW"'
    [[ $output == $'1|2||a  b\nc=d|' ]]
}

@test "--torch-env gives every rank the same rendezvous, unless the user chose one" {
    run -0 bounded yrun -H localhost:2 --torch-env sh -c 'echo $MASTER_ADDR:$MASTER_PORT $WORLD_SIZE'
    [[ ${lines[0]} == "${lines[1]}" && ${lines[0]} == localhost:2????" 2" ]]
    MASTER_PORT=1234 run -0 bounded yrun -n 1 --torch-env printenv MASTER_PORT
    [[ $output == 1234 ]]
}

@test "ranks are not bound unless asked, and hwloc is then not even loaded" {
    own=$(grep Cpus_allowed_list /proc/self/status)
    run -0 bounded yrun -n 2 sh -c 'grep Cpus_allowed_list /proc/self/status; ! grep hwloc /proc/$PPID/maps'
    [[ $output == "$own"$'\n'"$own" ]]
}

@test "bound ranks get CPUs of their own, and --report-bindings shows what the kernel says" {
    (($(nproc) >= 2)) || skip "needs two CPUs"
    run -0 --separate-stderr bounded yrun -n 2 --bind-to hwthread --report-bindings -l awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status
    [[ ${lines[0]#* } != "${lines[1]#* }" ]]
    for line in "${lines[@]}"; do [[ $stderr == *"rank ${line:1:1}: CPU ${line#* }"* ]]; done

    cpu=${lines[1]#* }
    run -0 bounded taskset -c "$cpu" yrun -n 1 --bind-to socket awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status
    [[ $output == "$cpu" ]]
    run -125 bounded taskset -c "$cpu" yrun -n 2 --bind-to core true
    [[ $output == *overload-allowed* ]]
    bounded taskset -c "$cpu" yrun -n 2 --bind-to core:overload-allowed true
}

@test "a dry run shows the bindings on a described machine" {
    HWLOC_SYNTHETIC='pack:2 core:4 pu:1' run -0 --separate-stderr bounded yrun --dry-run --report-bindings -H a --map-by ppr:1:socket app
    [[ $output == $'0 a app # CPUs 0-3\n1 a app # CPUs 4-7' && $stderr == *"2 socket(s)"* ]]
}

@test "as mpirun and oshrun a host without a count has a slot per core, and as mpiexec one" {
    echo localhost >hosts
    for name in mpirun oshrun; do
        [[ $(PATH=$COMPAT:$PATH bounded "$name" --hostfile hosts echo | wc -l) == "$(cores)" ]]
    done
    [[ $(bounded "$COMPAT/mpiexec" -f hosts echo | wc -l) == 1 ]]
    [[ $(OMPI_MCA_rmaps_base_mapping_policy=node hosts_of "$COMPAT/mpirun" --dry-run -H a:2,b:2 app) == "a b a b" ]]
}

@test "oshcc and oshrun build and run an OpenSHMEM program" {
    cat >hello.c <<'END'
#include <shmem.h>
#include <stdio.h>
int main(void) {
    shmem_init();
    printf("%d/%d\n", shmem_my_pe(), shmem_n_pes());
    shmem_finalize();
}
END
    PATH=$COMPAT:$PATH
    bounded oshcc hello.c -o hello
    [[ $(bounded oshrun --mca memory ^patcher --bind-to none -np 2 ./hello | sort | xargs) == "0/2 1/2" ]]
}

@test "the manual lists every variable that is not forwarded" {
    while read -r name; do
        grep -qF "\`$name\`" "$SOURCE_DIR/docs/environment.md"
    done < <(sed -n '/^constexpr/,/;/p' "$SOURCE_DIR/launcher/plan/environment.cpp" | grep -o '"[^"]*"' | tr -d '"')
}

@test "each hostfile has its own groups, and --exclude means a group in all of them" {
    echo 'groups: {gpu: n1, old: n2, new: n3}' >a.yaml
    echo 'groups: {gpu: n3, old: n4}' >b.yaml
    [[ $(hosts_of yrun --dry-run -f a.yaml -H @gpu x : -H @old y : -f b.yaml -H @gpu z) == "n1 n2 n3" ]]
    [[ $(hosts_of yrun --dry-run --exclude @gpu -f a.yaml x : -f b.yaml y) == "n2 n4" ]]
}
