# Containers as users make them with bubblewrap, one for each rank, on test hosts.
# shellcheck shell=bash
# shellcheck disable=SC2034

# shellcheck source=tests/mpi/libraries.bash
source "${BASH_SOURCE[0]%/*}/libraries.bash"

BWRAP=(bwrap --dev-bind / /)
AS_ROOT=("${BWRAP[@]}" --unshare-user --uid 0 --gid 0)
# Test hosts hide a file of /proc, so Linux lets only root mount another.
OWN_PIDS=("${BWRAP[@]}" --unshare-pid)
ISOLATED=("${BWRAP[@]}" --unshare-all --share-net --dev /dev --tmpfs /tmp --die-with-parent --clearenv --setenv HOME /)

setup_file() { ! have_mpis || cluster_up 2; }
teardown_file() { cluster_down; }
setup() {
    need_mpis
    enter_cluster
}
