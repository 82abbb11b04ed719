/* Rank 1 takes the lock of each record of a large array, whose home is rank 0 on another host. Each rank
 * watches what it and its server use together. YASMIN_CACHE must be far less than the array. */
#include "processes.h"

enum { RECORDS = 256 * 1024, MOST_KIB_IN_USE = 12 * 1024, MOST_KIB_LEFT = 3 * 1024 };

struct Record {
    sci_mutex_t mutex;
    char data[248];
};

static pid_t server;

static long kib_of(pid_t process) {
    const long private = atol(proc_field(process, "smaps_rollup", "Pss_Anon:"));
    return private + atol(proc_field(process, "smaps_rollup", "Pss_Shmem:"));
}

static long kib_of_host(void) { return kib_of(getpid()) + kib_of(server); }

static void check_growth(const char* when, long before, long most) {
    const long growth = kib_of_host() - before;
    printf("rank %d and its server: %ld KiB more %s\n", rank, growth, when);
    fflush(stdout);
    barrier();
    CHECK(growth < most);
}

int main(int argc, char** argv) {
    join_job(&argc, &argv);
    CHECK(ranks == 2);
    server = own_server();
    const long without_array = kib_of_host();
    struct Record* records;
    sci_distr_seg_p segment;
    MUST(sci_create_distr_seg(sci_world(), (void**)&records, (size_t[]){RECORDS * sizeof *records, 0},
                              &segment));
    for (int i = 0; rank == 0 && i < RECORDS; ++i) records[i].data[0] = 1;
    const long with_array = kib_of_host();
    barrier();

    for (int i = 0; rank == 1 && i < RECORDS; ++i) {
        MUST(sci_mutex_lock(&records[i].mutex));
        MUST(sci_mutex_unlock(&records[i].mutex));
    }
    barrier();
    check_growth("after locking", with_array, MOST_KIB_IN_USE);
    MUST(sci_destroy_distr_seg(segment));
    barrier();
    check_growth("after the segment has gone", without_array, MOST_KIB_LEFT);
    return sci_finalize();
}
