#!/usr/bin/env bats
# The Debian and RPM packages. Their files are laid over /usr on the test hosts, so this machine stays as it is.

load ../support/scenario
load install

setup_file() {
    cluster_up 2
    export PACKAGES=$BATS_FILE_TMPDIR
    umask 022
    LIMIT=300 bounded cpack --config "$BUILD_DIR/CPackConfig.cmake" -G 'DEB;RPM' -B "$PACKAGES"
    cd "$PACKAGES" || return
    dpkg -x yasmin_*.deb deb
    mkdir rpm
    rpm2archive -n - <"$(echo yasmin-[0-9]*.rpm)" | tar -x -C rpm
}
teardown_file() { cluster_down; }
setup() { cd "$PACKAGES" || return; }

# run_from FORMAT: builds and runs the README's job, with that package's files on every host.
run_from() {
    enter_cluster
    cp -a "$PACKAGES/$1/usr" "$TESTBED_DIR/$1"
    for host in head node1 node2; do as_root --on $host mount -t overlay overlay -o "lowerdir=$TESTBED_DIR/$1:/usr" /usr; done
    as_user /usr/bin/ycc -o ring /usr/share/doc/yasmin/examples/ring.c
    check_ring as_user /usr/bin/yrun -H node1,node2 ./ring
    for host in head node1 node2; do as_root --on $host umount -l /usr; done
}

@test "a job runs across hosts from the Debian package" { run_from deb; }
@test "a job runs across hosts from the RPM package" { run_from rpm; }

@test "the packages depend on every library that their programs name, linked or loaded" {
    local name owner owners depends requires
    owners=$(dpkg -S "*/$(cc -print-multiarch)/lib*.so.*")
    depends=" $(dpkg -f yasmin_*.deb Depends),"
    requires=$(rpm -qp --requires yasmin-[0-9]*.rpm)
    find deb/usr/{bin,lib,libexec} -type f -exec strings {} + | grep -xE 'lib[a-z0-9+_-]+\.so\.[0-9]+' | sort -u >names
    grep -qx libssh.so.4 names
    while read -r name; do
        [[ $name != libyasmin.* ]] || continue
        owner=$(grep -m 1 "/$name$" <<<"$owners" | cut -d : -f 1)
        echo "$name is in $owner"
        [[ $depends == *" $owner"[\ ,]* && $requires == *"$name("* ]]
    done <names
    [[ $depends$requires != *slurm* ]]
}

@test "the plugin has a package to itself, which fits one release of Slurm" {
    [[ $(dpkg -c yasmin-slurm_*.deb) == *usr/lib/slurm/yasmin.so* && ! -e deb/usr/lib/slurm ]]
    [[ $(rpm -qlp yasmin-slurm-*.rpm) == *usr/lib/slurm/yasmin.so* && ! -e rpm/usr/lib/slurm ]]
    [[ $(dpkg -f yasmin-slurm_*.deb Depends Breaks) =~ Depends:.*slurm.*\>=.*Breaks:.*slurm.*\>= ]]
    [[ $(rpm -qp --requires yasmin-slurm-*.rpm) == *"slurm >= "*"slurm < "* ]]
}

@test "both formats hold the same files, with the notices, for all to read" {
    diff -r --no-dereference deb rpm
    [[ -s deb/usr/share/doc/yasmin/notices/libuv.txt ]]
    for package in *.deb; do run -1 grep -vE '^.{7}r.. root/root ' <(dpkg -c "$package"); done
    run -1 grep -vE '^.{7}r.. +[0-9]+ root +root ' <(rpm -qlvp ./*.rpm)
}

@test "without libfabric a job uses TCP, and asking for libfabric gets the cause" {
    enter_cluster
    local lean=(yrun -H 'node1,node2' -x "LD_LIBRARY_PATH=$TREE/programs/without_libfabric")
    check_ring as_user "${lean[@]}" ring
    run -1 as_user "${lean[@]}" -x YASMIN_TRANSPORT=ofi ring
    [[ $output == *"built without libfabric"* ]]
}
