# The promises of `yasmin submit` that hold for every manager. The file that loads this sets MANAGER.
# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154,SC2317 # commands for the ranks' shells; variables set by bats; conditions

submit() { as_user yasmin submit --to "$MANAGER" "$@"; }

runs_on_its_nodes_and_ends_with_the_status() {
    run -7 --separate-stderr submit --nodes 2 --ppn 2 --time 10m --mem 100M --wait -o out-%j --yrun=--keep-going -- \
        sh -c 'echo $YASMIN_RANK $(hostname); [ $YASMIN_RANK != 3 ] || exit 7'
    [[ $(grep -v ^yrun: "out-$output" | sort | xargs) == "0 node1 1 node1 2 node2 3 node2" ]]
    run -0 as_user yasmin query --to "$MANAGER" "$output"
    [[ $output == *" 7" ]]
}

keeps_text_as_text() {
    local odd=$'a b\'"\\ 5% $HOME #x\r\n#SBATCH --bad\n#CCS --bad'
    as_user mkdir "$odd"
    cd "$odd" || return
    as_user cp /usr/bin/printf "./$odd"
    run -0 submit --wait --name "$odd" -o "$odd-%j" -- "./$odd" '[%s]' "$odd" '' : %j
    [[ $(<"$odd-$output") == "[$odd][][:][%j]" ]]
}

runs_an_array() {
    run -5 --separate-stderr submit --array 1-5:2 --wait -o out-%a -e err-%a -- \
        sh -c 'i=$SLURM_ARRAY_TASK_ID$CCS_ARRAY_INDEX; echo out $i; echo err $i >&2; [ $i != 3 ] || exit 5'
    [[ $(cat out-* err-[15] | xargs) == "out 1 out 3 out 5 err 1 err 5" ]]
}

cancels_a_job() {
    submit --wait -- sh -c 'echo $$ >pid; exec sleep 100' >id 3>&- &
    eventually test -s pid -a -s id
    local waiter=$! id status=0
    id=$(<id)
    run -0 as_user yasmin query --to "$MANAGER" "$id"
    [[ $output == "$1" ]]
    as_user yasmin cancel --to "$MANAGER" "$id"
    wait "$waiter" || status=$?
    ((status == 143))
    eventually test ! -e "/proc/$(<pid)"
}

shows_stacks_by_the_id() {
    local id
    id=$(submit --nodes 2 -o out -- sh -c 'echo up; exec sleep 100')
    has_started() { [[ $(grep -cs up out) == 2 ]]; }
    eventually has_started
    run -0 as_user yasmin stacks "$id"
    [[ $output == "ranks 0-1:"*sleep* ]]
    as_user yasmin cancel --to "$MANAGER" "$id"
    is_refused() { run as_user yasmin stacks "$id" && [[ $status == 125 && $output == *"job $id "* ]]; }
    eventually is_refused
}
