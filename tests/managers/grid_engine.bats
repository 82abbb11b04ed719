#!/usr/bin/env bats
# yrun inside jobs of Debian's Grid Engine, on hosts that refuse ssh. Installing it would add a user and
# daemons to this machine, so its packages are only unpacked, and laid over /usr on the test hosts.
# shellcheck disable=SC2016 # commands for the jobs' shells

load ../support/scenario
load managers

UNPACKED=$BUILD_DIR/grid-engine

unpack_packages() {
    [[ ! -d $UNPACKED ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    bounded apt-get -qq download gridengine-{common,client,master,exec} libjemalloc2 || return
    for package in *.deb; do dpkg -x "$package" root || return; done
    mv root "$UNPACKED"
}

lay_over_hosts() {
    cd / && cp -a "$UNPACKED/usr" "$TESTBED_DIR/usr" || return
    for host in head node1 node2 node3; do
        as_root --on $host mount -t overlay overlay -o "lowerdir=$TESTBED_DIR/usr:/usr" /usr || return
    done
}

start_master() {
    local share=/usr/share/gridengine spool=$SGE_ROOT/spool
    mkdir -p "$SGE_ROOT/default/common" "$spool"/{qmaster/job_scripts,spooldb,execd}
    cp -a "$UNPACKED"/var/lib/gridengine/* "$SGE_ROOT"
    cd "$SGE_ROOT" || return
    sed "s|/var/spool/gridengine|$spool|; s|sgeadmin|none|" "$UNPACKED$share/default-bootstrap" >default/common/bootstrap
    sed "s|/var/spool/gridengine|$spool|; s|00:00:40|00:00:02|; s|/usr/bin/mail|/bin/true|" \
        "$UNPACKED$share/default-configuration" >configuration
    echo head >default/common/act_qmaster
    as_root /usr/lib/gridengine/spoolinit berkeleydb libspoolb "$spool/spooldb" init
    as_root /usr/lib/gridengine/spooldefaults configuration configuration
    as_root /usr/lib/gridengine/spooldefaults complexes $share/util/resources/centry
    as_root /usr/lib/gridengine/spooldefaults usersets $share/util/resources/usersets
    as_root /usr/lib/gridengine/spooldefaults managers root
    as_root /usr/lib/gridengine/sge_qmaster
    eventually as_root qconf -as head
}

# changed KEY VALUE...: the settings on standard input, with those values.
changed() {
    local edits=()
    while (($#)); do edits+=(-e "s|^$1 .*|$1 $2|") && shift 2; done
    sed "${edits[@]}"
}

all_hosts_report() { (($(as_root qstat -f | grep -cE '^main@.*lx-[a-z0-9]+ *$') == 3)); }

add_queue() {
    for host in node1 node2 node3; do
        as_root qconf -ah $host
        as_root --on $host /usr/lib/gridengine/sge_execd
    done
    changed allocation_rule '$round_robin' control_slaves TRUE <"$UNPACKED/usr/share/gridengine/util/resources/pe/mpi" >settings
    as_root qconf -Ap settings
    as_root qconf -sq | changed qname main hostlist 'node1 node2 node3' pe_list mpi slots 8 load_thresholds NONE shell /bin/sh >settings
    as_root qconf -Aq settings
    as_root qconf -ssconf | changed schedule_interval 0:0:1 >settings
    as_root qconf -Msconf settings
    eventually all_hosts_report
}

setup_file() {
    ((EUID == 0)) && unpack_packages || return 0
    cluster_up 3
    lay_over_hosts || return 0
    export SGE_ROOT=$TESTBED_DIR/sge SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445
    start_master </dev/null >"$TESTBED_DIR/sge.log" 2>&1
    add_queue </dev/null >>"$TESTBED_DIR/sge.log" 2>&1
    forbid_ssh
}
teardown_file() { cluster_down; }
setup() {
    ((EUID != 0)) || [[ -n ${SGE_ROOT:-} ]] || skip "Grid Engine's packages cannot be had here"
    enter_cluster
}

# submit SLOTS COMMANDS: prints the job's id. Its output goes to "out".
submit() {
    printf 'PATH=%s\n%s\n' "$TREE/bin:$TREE/programs:/usr/bin:/bin" "$2" >script
    as_user qsub -terse -V -cwd -j y -o out -pe mpi "$1" script
}

@test "jobs run one after another in every slot, and their ends do not end the batch job" {
    submit 4 "yrun sh -c ${WHERE@Q} >where; cp \$PE_HOSTFILE granted; yrun ring >ring; yrun false; echo status \$?"
    eventually grep -qs '^status' out
    [[ $(tail -n 1 out) == "status 1" && $(wc -l <ring) == 4 ]]
    [[ $(in_order <where) == "$(awk '{ for (i = 0; i < $2; i++) print rank++ ":" $1 }' granted | in_order)" ]]
    [[ $(wc -l <granted) == 3 ]]
}

@test "qdel ends every rank and descendant" {
    job=$(submit 3 "yrun sh -c ${LINGER@Q}")
    eventually have_started 3
    as_user qdel "$job"
    eventually have_all_ended
}

@test "a suspended job goes on after the resume" {
    rank='touch pid.$YASMIN_RANK; until [ -e finish ]; do sleep 0.1; done'
    job=$(submit 3 "yrun --host-timeout 2s sh -c ${rank@Q}; echo status \$?")
    eventually have_started 3
    as_root qmod -sj "$job"
    sleep 6
    as_root qmod -usj "$job"
    touch finish
    eventually grep -qs '^status' out
    [[ $(<out) == "status 0" ]]
}
