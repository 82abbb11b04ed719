#!/usr/bin/env bats
# yrun as a parallel shell: --by-host, and --keep-going past hosts that are down.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # variables are shared with logins.bash and with bats

load ../connect/logins
load launch

# silence HOST: packets to it vanish, and nobody gives up on it.
silence() {
    configure "Host $1" "HostName 10.77.0.99" "ConnectTimeout 1000"
    local host
    for host in head node{1,2,3}; do
        as_root --on "$host" ip neighbour replace 10.77.0.99 lladdr 02:00:00:00:00:99 dev eth0
    done
}

# goes_on STATUS CAUSE YRUN_ARGUMENT...: node1 and node3 print their names, and one message names the bad host.
goes_on() {
    run --separate-stderr "-$1" as_user yrun --keep-going "${@:3}"
    [[ $(sort <<<"$output" | xargs) == "node1 node3" && $stderr == "yrun: "$2 && $stderr != *$'\n'* ]]
}

@test "--by-host labels lines with hosts, and folds them in merged headings" {
    for label in "" -l; do
        run -0 as_user yrun --by-host $label -H node1,node2:2 sh -c 'echo $YASMIN_RANK'
        [[ $(sort <<<"$output" | xargs) == "[node1] 0 [node2] 1 [node2] 2" ]]
    done
    run --separate-stderr -0 as_user yrun --by-host --merge -H node3,node2,node1:2 \
        sh -c '[ $(hostname) = node2 ] && echo odd && echo complaint >&2 || echo usual'
    [[ $(grep -v '^-' <<<"$output") == $'node[1,3] (2)\nusual\nnode2\nodd' && $stderr == "[node2] complaint" ]]
}

@test "a host that is refused, unresolved, silent or takes no key is named, and the others run" {
    new_key other
    as_root ip neighbour replace 10.77.0.99 lladdr 02:00:00:00:00:99 dev eth0
    configure "Host closed" "HostName node2" "Port 1" "Host silent" "HostName 10.77.0.99" "ConnectTimeout 1" \
        "Host node2" "IdentityFile $PWD/other"
    goes_on 125 "cannot reach closed: *Connection refused" -H node1,closed,node3 hostname
    goes_on 125 "cannot reach nowhere: *not known" -H nowhere,node1,node3 hostname
    goes_on 125 "cannot reach silent: *timed out" -H node1,node3,silent hostname
    goes_on 125 "cannot reach node2: the login was refused*" -H 'node[1-3]' hostname
}

@test "a host that lacks the program or the directory, or cannot run it, is named, and the others run" {
    mkdir folder
    cp /bin/hostname folder/app
    cover node2 "$PWD/folder" -t tmpfs tmpfs
    goes_on 127 "node2: *folder/app*" -H 'node[1-3]' folder/app
    as_root --on node2 sh -c 'echo "#!/no/shell" >folder/app; chmod 755 folder/app'
    goes_on 127 "node2: *interpreter is missing*" -H node1,node2:3,node3 folder/app
    mkdir folder/inner
    goes_on 125 "node2: *folder/inner*" -H 'node[1-3]' --wdir folder/inner hostname
}

@test "every bad host is named, however many, and none is left to run" {
    run -125 as_user yrun --keep-going -H 'nowhere[1-40]' hostname
    [[ $(grep -o '^yrun: cannot reach nowhere[0-9]*' <<<"$output" | sort -u | wc -l) == 40 && ${#lines[@]} == 40 ]]
}

@test "a silent host holds up neither the others nor their input, even as their relay" {
    silence silent
    echo text >input
    YASMIN_FANOUT=2 "$TESTBED" run yrun --keep-going --stdin all -H silent,node1,node2,node3 \
        sh -c 'echo $(hostname) $(cat)' <input >out 2>err 3>&- &
    job=$!
    undo end_job
    for host in node{1,2,3}; do eventually grep -qx "$host text" out; done
    kill "$job"
    await_job
    ((status == 143))
}

@test "hosts behind relays that are down run, and get all their input" {
    seq 500000 >input
    run --separate-stderr -125 as_user env YASMIN_FANOUT=2 yrun --keep-going --stdin all \
        -H 'down1,down2,node1,down3,node2,down4,down5,node3' cksum <input
    [[ ${#lines[@]} == 3 && $(uniq <<<"$output") == "$(cksum <input)" ]]
    [[ $(grep -o 'reach down.' <<<"$stderr" | sort | xargs) == "$(echo reach\ down{1..5})" ]]
}

@test "input for a rank that never starts holds nobody up" {
    mkdir folder
    cp /bin/cksum folder/app
    cover node2 "$PWD/folder" -t tmpfs tmpfs
    seq 500000 >input
    goes_on 125 "cannot reach nowhere*" -H nowhere,node1,node3 hostname <input
    run --separate-stderr -127 as_user yrun --keep-going --stdin all -H 'node[1-3]' folder/app <input
    [[ ${#lines[@]} == 2 && $(uniq <<<"$output") == "$(cksum <input)" ]]
}

@test "--stage reaches the hosts that are up and have room" {
    cat /bin/hostname - < <(head -c 3000000 /dev/zero) >app
    chmod 755 app
    goes_on 125 "cannot reach nowhere*" --stage -H node1,nowhere,node3 ./app
    YASMIN_FANOUT=2 goes_on 125 "cannot reach nowhere*" --stage -H nowhere,node1,node3 ./app
    echo '[ "$(hostname)" != node2 ] || { trap "" XFSZ; ulimit -f 500; }' >"$CLUSTER_HOME/.bashrc"
    goes_on 125 "node2: cannot stage*" --stage -H 'node[1-3]' ./app
}

@test "the hosts' cores are counted although one is down" {
    run --separate-stderr -125 as_user yrun --keep-going --ppn cores -H node1,nowhere,node3 hostname
    [[ $(sort -u <<<"$output" | xargs) == "node1 node3" && $stderr == *"of nowhere; taking 1"*"reach nowhere"* ]]
}

@test "--restarts follows a rank's failure, but not a host that is down" {
    goes_on 125 "cannot reach nowhere*" --restarts 1 -H node1,nowhere,node3 hostname
    run -125 as_user yrun --keep-going --restarts 2 --bind-to socket -H nowhere,node1 sh -c 'echo >>runs; [ $(wc -l <runs) = 2 ]'
    (($(wc -l <runs) == 2))
}

@test "--summary says which ranks were skipped, and why" {
    goes_on 125 "cannot reach nowhere*" --summary job.json -H node1,nowhere:2,node3 hostname
    jq -e '.status == 125 and (.ranks | map(.state) == ["succeeded", "skipped", "skipped", "succeeded"]) and
        (.ranks[1].reason | startswith("cannot reach nowhere"))' job.json
}

@test "booted hosts run beside one that is down, or lacks the directory" {
    as_user yasmin boot -H 'node[1-3]'
    undo as_user yasmin halt
    goes_on 125 "cannot reach nowhere*" -H node1,nowhere,node3 hostname
    mkdir -p folder/inner
    cover node2 "$PWD/folder" -t tmpfs tmpfs
    goes_on 125 "node2: *folder/inner*" --booted --wdir folder/inner hostname
}

@test "ranks that wait for a peer that never starts are ended" {
    for program in ring mpi_hello-{mpich,openmpi}; do
        run -125 as_user yrun --keep-going -H node1,nowhere,node3 "$program"
        [[ $output == *"rank 1 on nowhere could not start, and other ranks wait for it; ending the job"* ]]
    done
}
