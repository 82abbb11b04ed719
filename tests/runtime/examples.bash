# What the examples must print, however their ranks are placed. Each takes the job's size and the
# command that launches a program.
# shellcheck shell=bash disable=SC2154 # bats sets $output

check_all_to_all() {
    local size rank
    for size in 7 4096 1048576; do
        run -0 "${@:2}" all_to_all $size
        for ((rank = 0; rank < $1; rank++)); do
            [[ $output == *"rank $rank found $(($1 - 1)) of $(($1 - 1)) messages"* ]]
        done
    done
}

check_rings() {
    local program rank
    for program in ring ring_spin; do
        run -0 "${@:2}" $program
        ((${#lines[@]} == $1))
        for ((rank = 0; rank < $1; rank++)); do
            grep -qx "rank $rank got \"[a-z]* from rank $(((rank + $1 - 1) % $1))\"" <<<"$output"
        done
    done
}

check_ripples() {
    run -0 "${@:2}" ripples 200
    [[ $output == "$(ripples 200)" && $output == *"@"*"energy "[1-9]* ]]
}
