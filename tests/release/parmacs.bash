# Builds the PARMACS subject as a user would.
# shellcheck shell=bash disable=SC2154 # the scenarios' support sets TREE and SOURCE_DIR, and bats $output

# build_macros PROGRAM [OPTION...]
build_macros() {
    m4 "$TREE/share/yasmin/parmacs.m4" "$SOURCE_DIR/tests/release/macros.c.in" >"$1.c"
    ycc -O1 -Wall -Werror -o "$1" "$1.c" "${@:2}"
}

# check_macros WORKERS PROCESSES COMMAND...: the command launches the subject.
check_macros() {
    local part
    run -0 "${@:3}" "$1" globals
    [[ $output == "$2 processes"$'\n'"done" ]]
    for part in team one-by-one; do
        run -0 "${@:3}" "$1" $part
        [[ $output == "done" ]]
    done
}
