#!/usr/bin/env bats
# The manual's commands and programs, run from an installed tree by an ordinary user. PAGES picks some pages.

load ../support/scenario

setup_file() {
    cluster_up 4 --slurm
    ((EUID == 0)) || return 0
    export PREFIX=$TESTBED_DIR/installed
    umask 022
    cmake --install "$BUILD_DIR" --prefix "$PREFIX" >/dev/null
    "$PREFIX/bin/ycc" -o "$TESTBED_DIR/app" "$SOURCE_DIR/examples/ring.c"
    echo "optional $PREFIX/lib/slurm/yasmin.so" >"$TESTBED_DIR/slurm/plugstack.conf.d/yasmin.conf"
}
teardown_file() { cluster_down; }

@test "every page's commands do what it says" {
    local page failed=0
    # shellcheck disable=SC2086 # the names are patterns
    for page in $(cd "$SOURCE_DIR" && echo ${PAGES:-README.md docs/*.md}); do
        enter_cluster
        as_user cp -r "$PREFIX/share/doc/yasmin/examples" "$TESTBED_DIR/app" .
        as_user tee hosts <<<$'node1:2\nnode2:2' >/dev/null
        python3 -B "$SOURCE_DIR/tests/docs/manual.py" run "$SOURCE_DIR/$page" \
            timeout -k 5 $((3 * LIMIT)) "$TESTBED" run env PATH="$PREFIX/bin:/usr/bin:/bin" bash 3>&- || failed=1
    done
    ((!failed))
}
