# What the profiling scenarios share. Each job writes report.html.
# shellcheck shell=bash disable=SC2154 # bats sets $output

# shellcheck source=tests/launch/launch.bash
source "${BASH_SOURCE[0]%/*}/../launch/launch.bash"

# place_of COMMENT [FILE]: FILE:LINE of the subject's line that has the comment.
place_of() {
    local file=${2:-planted.c}
    echo "${file##*/}:$(grep -n "/\* $1 \*/" "${2:-$SOURCE_DIR/tests/profile/$file}" | cut -d: -f1)"
}

# holds FILTER [JQ_OPTION...]: the filter is true of the report's data.
holds() { jq -e "${@:2}" "$1" report.profile.json >/dev/null || ! jq -c '.notes[], .findings[]' report.profile.json; }

# has_finding KIND PLACE
has_finding() {
    # shellcheck disable=SC2016
    holds 'any(.findings[]; .kind == $kind and any(.lines[]; .place == $place))' --arg kind "$1" --arg place "$2"
}

# shellcheck disable=SC2016
lacks_finding() { holds 'all(.findings[]; .kind != $kind)' --arg kind "$1"; }

# browse OPTION...: opens the page in headless Chromium, with nothing else to talk to.
browse() {
    local as_root=()
    ((EUID != 0)) || as_root=(--no-sandbox)
    bounded chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync "${as_root[@]}" --user-data-dir="$(mktemp -d -p "$BATS_TEST_TMPDIR")" \
        --window-size=1100,3000 "$@" "file://$PWD/report.html" 2>browser.log
}

# render: leaves the page as Chromium parsed it in the file dom, and checks that it drew pictures and that the
# page asked for nothing that its own policy forbids.
render() {
    browse --enable-logging=stderr --dump-dom --screenshot="$PWD/report.png" >dom
    (($(stat -c %s report.png) > 50000))
    ! grep -i 'CONSOLE' browser.log
}

# count_in SECTION PATTERN: how often the pattern occurs in that section of the rendered page.
count_in() { grep "<section id=\"$1\"" dom | grep -o "$2" | wc -l; }
