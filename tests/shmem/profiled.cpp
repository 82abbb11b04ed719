// A C++ program with a profiler in it, which counts one call through the profiling interface.
#include <mpp/shmem.h>
#include <pshmem.h>
#include <shmemx.h>

#include <cstdio>

namespace {
int puts_seen = 0, level_seen = 0;
long word = 0;
} // namespace

void shmem_long_p(long* dest, long value, int pe) {
    ++puts_seen;
    pshmem_long_p(dest, value, pe);
}

void shmem_pcontrol(int level, ...) { level_seen = level; }

int main() {
    shmem_init();
    shmem_pcontrol(2);
    const long other = 4;
    shmem_long_p(&word, 5, 0);
    shmem_long_put(&word, &other, 0, 0);
    shmem_barrier_all();
    shmem_sync(SHMEM_TEAM_WORLD);
    char name[SHMEM_MAX_NAME_LEN];
    int major = 0, minor = 0;
    shmem_info_get_name(name);
    shmem_info_get_version(&major, &minor);
    if (shmem_my_pe() == 0)
        std::printf("%s %d.%d: %d put of %ld at level %d\n", name, major, minor, puts_seen, word, level_seen);
    shmem_finalize();
}
