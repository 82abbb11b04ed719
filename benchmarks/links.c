/* links bulk MIB | links barrier | links footprint: what several links give, and what a job costs as it
 * grows. */
#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yasmin.h>

#include "measure.h"

enum { MIB = 1 << 20, PAGE = 4096, BARRIERS = 20 };

static int rank, size;
static size_t bytes;
static char *remote, *own;

static char* create(size_t bytes_each, int kind) {
    void* base;
    sci_distr_seg_p segment;
    if (sci_create_block_seg(sci_world(), &base, size, bytes_each, kind, &segment) != SCI_OK) exit(1);
    memset((char*)base + rank * bytes_each, 1, bytes_each);
    sci_barrier(sci_world());
    return base;
}

static void put_all(void) { sci_memcpy(remote, own, bytes); }
static void get_all(void) { sci_memcpy(own, remote, bytes); }
static void put_mib(void) { sci_memcpy(remote, own, MIB); }

static void read_pages(void) {
    for (size_t offset = 0; offset < bytes; offset += PAGE) (void)*(volatile char*)(remote + offset);
    remote += bytes;
}

static double bytes_sent(void) {
    double total = 0, count = 0;
    FILE* table = fopen("/proc/net/dev", "r");
    for (char line[256]; table && fgets(line, sizeof line, table);) {
        double received = 0;
        if (sscanf(line, " eth%*d: %lf %*f %*f %*f %*f %*f %*f %*f %lf", &received, &count) == 2)
            total += received + count;
    }
    if (table) fclose(table);
    return total;
}

/* Rates in MB/s. */
static void time_bulk(void) {
    char* parts = create(bytes, SCI_EXPLICIT);
    char* pages = create(3 * bytes, SCI_COHERENT);
    if (rank != 0) return;
    own = parts;
    remote = parts + bytes;
    const double before = bytes_sent();
    report("put", bytes / median_time(3, put_all));
    report("overhead_percent", 100 * ((bytes_sent() - before) / (3.0 * bytes) - 1));
    report("get", bytes / median_time(3, get_all));
    report("put_mib", MIB / median_time(15, put_mib));
    remote = pages + 3 * bytes;
    report("pages", bytes / median_time(3, read_pages));
}

static void meet(void) {
    for (int i = 0; i < BARRIERS; ++i) sci_barrier(sci_world());
}

static int count_descriptors(void) {
    int count = 0;
    DIR* folder = opendir("/proc/self/fd");
    while (readdir(folder)) ++count;
    closedir(folder);
    return count - 3; /* the folder's own, "." and ".." */
}

static void report_footprint(const char* descriptors, const char* heap) {
    sci_barrier(sci_world());
    usleep(300000); /* until the links have gone idle */
    if (rank != 0) return;
    report(descriptors, count_descriptors());
    report(heap, mallinfo2().uordblks / 1024.0);
}

/* Before and after every rank has talked to every other. */
static void measure_footprint(void) {
    char* parts = create(PAGE, SCI_EXPLICIT);
    report_footprint("descriptors", "heap_kib");
    sci_barrier(sci_world());
    for (int other = 1; other < size; ++other) sci_atomic_add64(parts + (rank + other) % size * PAGE, 1);
    report_footprint("descriptors_all", "heap_kib_all");
}

int main(int argc, char** argv) {
    sci_init(&argc, &argv);
    rank = sci_get_rank(sci_world());
    size = sci_get_groupsize(sci_world());
    if (argc == 3 && strcmp(argv[1], "bulk") == 0) {
        bytes = strtoul(argv[2], NULL, 10) * MIB;
        time_bulk();
    } else if (argc == 2 && strcmp(argv[1], "barrier") == 0) {
        const double time = median_time(5, meet) / BARRIERS;
        if (rank == 0) report("barrier", time);
    } else if (argc == 2 && strcmp(argv[1], "footprint") == 0) {
        measure_footprint();
    }
}
