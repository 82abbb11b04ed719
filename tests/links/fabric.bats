#!/usr/bin/env bats
# Jobs over libfabric's tcp provider. yrun and its agents use eth0, and the provider eth1.
# FI_PROVIDER chooses another provider, and LD_LIBRARY_PATH another build of libfabric.

load ../support/scenario
load ../runtime/endings
load links

export YASMIN_TRANSPORT=ofi YASMIN_INTERFACES=eth1 YASMIN_MEMORY=512M FI_PROVIDER=${FI_PROVIDER:-"tcp;ofi_rxm"}

setup_file() { cluster_up 2 --rails 2; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }
teardown() {
    ((EUID == 0)) || return 0
    for host in node1 node2; do
        restore_link $host 1
        as_root --on $host umount /sys/class 2>/dev/null || true
    done
    abandon_job
}

# A folder in /sys stands in for the device.
pretend_rdma_device() {
    as_root --on "$1" sh -c 'mount -t tmpfs tmpfs /sys/class && mkdir -p /sys/class/infiniband/test0'
}

# Whether a running job's ranks on node2 listen on more than the runtime's own ports.
listens_for_fabric() { (($(as_root --on node2 ss -Hltnp | grep -c '"traffic"') > 1)); }

# filter_fabric HOST VERDICT: a firewall rule for the provider's connections, in a job on the ports below.
filter_fabric() {
    filter "$1" "iif eth1 tcp dport != 20000-20009 tcp sport != 20000-20009 $2"
}

@test "every kind of operation, and the last barrier at exit" {
    run -0 as_user yrun -H node1:2,node2 traffic 5
    [[ $output == "all 5 rounds were right" ]]
}

@test "locks" { as_user yrun -H node1:2,node2 locking; }
@test "copies, atomics, and a target that never calls the library" { as_user yrun -H node1:2,node2 storing copies atomics progress; }
@test "the job's status is that of the rank that failed" { check_status_is_the_culprits as_user yrun -H node1:2,node2:2; }

@test "it is chosen by default if every host has an RDMA device" {
    unset YASMIN_TRANSPORT
    pretend_rdma_device node2
    start_job yrun -H node1,node2 traffic stop
    run ! listens_for_fabric
    finish_job

    rm stop
    pretend_rdma_device node1
    start_job yrun -H node1,node2 traffic stop
    listens_for_fabric
    finish_job
}

@test "a device that no provider starts on leaves the job on TCP, with no warning" {
    unset YASMIN_TRANSPORT FI_PROVIDER
    for host in node1 node2; do pretend_rdma_device $host; done
    run -0 as_user yrun -H node1,node2 traffic 1
    [[ $output == "all 1 rounds were right" ]]
}

@test "a demand that cannot be met is named" {
    run -1 as_user yrun -H node1 traffic 1 : -H node2 -env YASMIN_TRANSPORT tcp traffic 1
    [[ $output == *"but node2 uses no libfabric"* ]]
    run -1 as_user yrun -x FI_PROVIDER=absent -H node1,node2 traffic 1
    [[ $output == *"libfabric has no provider"* ]]
}

@test "a host that vanishes from an idle job is named" {
    start_job yrun -x YASMIN_LINK_TIMEOUT=2s -H node1,node2 traffic stop idle
    cut_link silently node2 1
    check_loss_is_named ""
}

@test "a job that starts while its link is down waits, and takes no other interface" { check_start_without_link interface; }

# Only one side of a connection learns of each reset. CUT_COUNT=50 makes a longer run.
@test "nothing is lost or repeated when the provider's connections are reset" {
    local count=${CUT_COUNT:-2} cut
    LIMIT=$((LIMIT + 10 * count))
    start_job yrun -x YASMIN_PORTS=20000-20009 -x YASMIN_LINK_TIMEOUT=1m -H node1:2,node2 traffic stop
    for ((cut = 0; cut < count; cut++)); do
        filter_fabric node$((1 + cut % 2)) "reject with tcp reset"
        sleep 0.3
        restore_link node$((1 + cut % 2)) 1
        await_rounds 2
    done
    finish_job
}

@test "a fabric that dies while TCP lives is named" {
    start_job yrun -x YASMIN_PORTS=20000-20009 -x YASMIN_LINK_TIMEOUT=1s -H node1,node2 traffic stop
    filter_fabric node2 drop
    check_loss_is_named "not through libfabric"
}
