#!/usr/bin/env bats
# The parts of a plan that take effect on other hosts.
# shellcheck disable=SC2016 # commands for the ranks' shells

load ../support/scenario

setup_file() { cluster_up 2; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "a YAML hostfile gives each host its port, directory, interfaces and variables" {
    as_root --on node2 /usr/sbin/sshd -f "$TESTBED_DIR/sshd_config" -p 2222 -o PidFile=none
    as_user mkdir fast
    cat >hosts.yaml <<END
defaults: {environment: {KIND: plain}}
hosts:
  - node1
  - {name: node2, port: 2222, user: tester, directory: fast, interfaces: eth0, environment: {KIND: "a  b"}}
END
    run -0 as_user yrun -f hosts.yaml -l --ssh-option HostKeyAlias=node1 sh -c 'echo "${SSH_CONNECTION##* } $(pwd) $KIND ($YASMIN_INTERFACES)"'
    [[ $(sort <<<"$output") == "[0] 22 $PWD plain ()"$'\n'"[1] 2222 $PWD/fast a  b (eth0)" ]]
}

@test "the caller's variables travel, but not those of its login" {
    run -0 as_user env KEPT=$'a\n$b' DISPLAY=:7 SSH_AUTH_SOCK=/absent yrun -H node1 sh -c 'echo "$KEPT|$DISPLAY|$SSH_AUTH_SOCK"'
    [[ $output == $'a\n$b||' ]]
    run -0 as_user env DISPLAY=:7 yrun -H node1 -x DISPLAY printenv DISPLAY
    [[ $output == :7 ]]
}

@test "a slot per core means each host's own cores, and binding stays inside its CPU set" {
    cpu=$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    taskset -pc "$cpu" "$(<"$TESTBED_DIR/hosts/node1/sshd.pid")"
    cores=$(bounded yrun echo | wc -l)
    printf 'node1\nnode2\n' >hosts
    for launcher in "yrun --ppn cores" "$TREE/libexec/yasmin/compat/mpirun"; do
        read -ra words <<<"$launcher"
        run -0 as_user "${words[@]}" -f hosts hostname
        [[ $(sort <<<"$output" | uniq -c | xargs) == "1 node1 $cores node2" ]]
    done
    run -0 as_user yrun -H node1 --bind-to socket awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status
    [[ $output == "$cpu" ]]
    run -125 as_user yrun -H node2,node1:2 --bind-to core touch started
    [[ $output == *node1*"cannot bind 2 rank(s)"* && ! -e started ]]
}

@test "a host that cannot be asked for its cores is named" {
    run -125 as_user yrun -H node1,absent --ppn cores true
    [[ $output == "yrun: cannot count the hosts' cores: cannot reach absent: "* && ${#lines[@]} == 1 ]]
}

@test "a rankfile, and each program's CPUs, take effect on the hosts" {
    (($(bounded yrun echo | wc -l) > 1)) || skip "it needs two cores"
    show=(awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status)
    cpus() { as_user yrun -l "$@" "${show[@]}" | sort | cut -d' ' -f2 | xargs; }
    read -r first second <<<"$(cpus -H node2:2 --bind-to core)"
    both=$(cpus -H node2 --cpus-per-rank 2)

    printf 'rank 1=node2 slot=0\nrank 0=node2 slot=1\nrank 2=node2 slot=0-1\n' >ranks
    [[ $(cpus --rankfile ranks) == "$second $first $both" ]]
    [[ $(cpus -H head "${show[@]}" : -H node2 --cpus-per-rank 2) == "$first $both" ]]

    echo 'rank 3=node2 slot=16000' >>ranks
    run -125 as_user yrun --rankfile ranks touch started
    [[ $output == "yrun: node2: ranks:4: there is no core 16000: the job has "* && ! -e started ]]
}
