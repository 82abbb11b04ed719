# Loaded by every scenario file: finds the build, and gives a file its own test hosts.
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # variables are shared with the scenarios and with bats

bats_require_minimum_version 1.5.0

SOURCE_DIR=$(realpath "${BASH_SOURCE[0]%/*}/../..")
BUILD_DIR=${BUILD_DIR:-$SOURCE_DIR/build}
TESTBED=$SOURCE_DIR/tests/support/testbed
CONDA_ROOT=$("$SOURCE_DIR/scripts/install-conda-packages" --root)
LIMIT=${LIMIT:-60} # seconds that one job may take

# The built tree: bin/, lib/, programs/ and so on. With test hosts, it is a copy that they can read.
TREE=${TREE:-$BUILD_DIR}
PATH=$TREE/bin:$TREE/programs:$PATH

# cluster_up N [OPTION...]: for setup_file. Starts head and node1..nodeN, with the options of "testbed up".
# Pair it with cluster_down in teardown_file.
cluster_up() {
    ((EUID == 0)) || return 0
    export TESTBED_DIR=/var/tmp/yasmin-test-$$
    export TREE=$TESTBED_DIR/tree CLUSTER_HOME=$TESTBED_DIR/home
    PATH=$TREE/bin:$TREE/programs:$PATH
    (cd / && "$TESTBED" up "$@")
    mkdir "$TREE"
    local folder
    for folder in bin lib libexec include share programs; do
        [[ ! -d $BUILD_DIR/$folder ]] || cp -a "$BUILD_DIR/$folder" "$TREE"
    done
    [[ -z ${TESTBED_SLURM:-} ]] || build_spank_plugin
    chmod -R a+rX "$TREE"
    [[ ! -v ASAN_OPTIONS ]] || declare -p {A,T,UB}SAN_OPTIONS >"$CLUSTER_HOME/.bashrc" 2>/dev/null || true # for agents
}

# A plugin loads only into the release of Slurm whose headers it was built with.
build_spank_plugin() {
    local build=$TESTBED_DIR/spank
    cmake -S "$SOURCE_DIR/plugins/slurm/spank" -B "$build" -DSLURM_INCLUDE_DIR="$TESTBED_SLURM/include" >/dev/null &&
        cmake --build "$build" >/dev/null && cp -r "$build/lib" "$TREE"
}

cluster_down() {
    [[ -z ${TESTBED_DIR:-} ]] || (cd / && "$TESTBED" down)
}

# For setup, in a file that called cluster_up: moves to a new folder of the test user's.
enter_cluster() {
    ((EUID == 0)) || skip "test hosts need root"
    cd "$CLUSTER_HOME" && cd "$(as_user mktemp -d -p "$CLUSTER_HOME")" || return
}

# as_user [--on HOST] CMD...: runs CMD on a test host (head) as an ordinary user.
as_user() { timeout -k 5 "$LIMIT" "$TESTBED" run "$@" 3>&-; }

# as_root [--on HOST] CMD...
as_root() { timeout -k 5 "$LIMIT" "$TESTBED" root "$@" 3>&-; }

# bounded CMD...: runs CMD on this machine, for LIMIT seconds at most.
bounded() { timeout -k 5 "$LIMIT" "$@" 3>&-; }

# has_conda NAME: that environment of scripts/conda-packages.txt is installed, as $CONDA_ROOT/NAME.
has_conda() { [[ -e $CONDA_ROOT/$1/.installed ]]; }

# need_conda NAME: for setup, in a file that tests nothing else, since ctest then reports all of it as skipped.
need_conda() { has_conda "$1" || skip "conda-forge's programs need micromamba"; }

# skip_if_sanitized REASON: under scripts/sanitize.
skip_if_sanitized() { [[ ! -v UBSAN_OPTIONS ]] || skip "$1"; }

# eventually CMD...: waits until CMD succeeds, for LIMIT seconds at most.
eventually() {
    local deadline=$((SECONDS + LIMIT))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}
