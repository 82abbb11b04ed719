# shellcheck shell=bash disable=SC2154 # variables of bats and of the scenarios' support

# For setup_file: installs the build, and moves it to $PREFIX.
install_and_move() {
    export PREFIX="$BATS_FILE_TMPDIR/moved here"
    cmake --install "$BUILD_DIR" --prefix "$BATS_FILE_TMPDIR/first" >/dev/null
    mv "$BATS_FILE_TMPDIR/first" "$PREFIX"
}

# For setup.
use_installed() {
    PATH=$PREFIX/bin:$PATH
    cd "$BATS_TEST_TMPDIR" || return
}

# check_ring LAUNCH...: the command starts examples/ring.c with two ranks or more.
check_ring() {
    run -0 "$@"
    [[ $output == *'rank 1 got "hello from rank 0"'* ]]
}
