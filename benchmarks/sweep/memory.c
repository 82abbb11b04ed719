/* Loads, stores, copies and the segments themselves. Every rank works on its neighbour's part at once. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sweep.h"

enum { PAGE = 4096, MIB = 1 << 20, ROW = 9000, SMALL = 5300000, LARGE = 330000000, MANY_SEGMENTS = 1000 };

static void visit(int member, size_t offset) { check(part_of(member)[offset] == 1, "a walk"); }

static void read_forwards(void) {
    for (size_t at = 0; at < part_size; at += 64) visit(rank + 1, at);
}
static void read_backwards(void) {
    for (size_t at = 64; at <= part_size; at += 64) visit(rank + 1, part_size - at);
}
static void read_a_column(void) {
    for (size_t at = 0; at < part_size; at += ROW) visit(rank + 1, at);
}
static void read_at_random(void) {
    for (size_t i = 0; i < part_size / PAGE; ++i) visit(rank + 1, random() % part_size);
}
static void read_every_part(void) {
    for (size_t at = 0; at < part_size; at += 64) {
        for (int member = 0; member < ranks; ++member) visit(member, at);
    }
}
static void read_one_part(void) {
    for (size_t at = 0; at < part_size; at += 64) visit(0, at);
}
static void overwrite(void) { memset(part_of(rank + 1), 2, part_size); }
static void update(void) {
    for (volatile char* at = part_of(rank + 1); at < part_of(rank + 1) + part_size; at += 64) *at += 1;
}

static void time_walk(const char* name, void (*walk)(void), size_t size) {
    create_parts(size);
    time_once(name, walk, (double)size / PAGE);
    destroy_parts();
}

void sweep_walks(void) {
    time_walk("read_forwards/page", read_forwards, SMALL);
    time_walk("read_backwards/page", read_backwards, SMALL);
    time_walk("read_a_column/page", read_a_column, SMALL);
    time_walk("read_at_random/page", read_at_random, SMALL);
    time_walk("read_every_part/page", read_every_part, SMALL);
    time_walk("all_read_one_part/page", read_one_part, SMALL);
    time_walk("overwrite/page", overwrite, SMALL);
    time_walk("update/page", update, SMALL);
}

static void create_large(void) { create_parts(LARGE / ranks); }

void sweep_large_walks(void) {
    const double pages = (double)LARGE / ranks / PAGE;
    time_once("330MB:create_and_fill/page", create_large, pages);
    time_once("330MB:read_forwards/page", read_forwards, pages);
    time_once("330MB:overwrite/page", overwrite, pages);
    time_once("330MB:destroy/page", destroy_parts, pages);
}

static void create_and_destroy(long number) {
    (void)number;
    create_parts(7);
    destroy_parts();
}

static sci_distr_seg_p many[MANY_SEGMENTS];

static void create_many(void) {
    for (int i = 0; i < MANY_SEGMENTS; ++i) {
        void* base;
        check(sci_create_block_seg(sci_world(), &base, ranks, 100, kind, &many[i]) == 0, "many segments");
    }
}
static void destroy_many(void) {
    for (int i = 0; i < MANY_SEGMENTS; ++i) sci_destroy_distr_seg(many[i]);
}

static void sum_a_cyclic_segment(void) {
    enum { BLOCK = 3000, BLOCKS = SMALL / BLOCK };
    char* blocks;
    sci_distr_seg_p segment;
    check(sci_create_cyclic_seg(sci_world(), (void**)&blocks, BLOCKS, BLOCK, kind, &segment) == 0, "cyclic");
    if (rank == 0) memset(blocks, 1, (size_t)BLOCKS * BLOCK);
    sci_barrier(sci_world());
    for (size_t at = 0; at < (size_t)BLOCKS * BLOCK; at += 64) check(blocks[at] == 1, "cyclic");
    sci_destroy_distr_seg(segment);
}

void sweep_segments(void) {
    time_steps("create_and_destroy", create_and_destroy);
    time_once("fill_and_read_cyclic/page", sum_a_cyclic_segment, (double)SMALL / PAGE);
    time_once("1000_segments:create", create_many, MANY_SEGMENTS);
    time_walk("1000_segments:read_at_random/page", read_at_random, SMALL);
    time_once("1000_segments:destroy", destroy_many, MANY_SEGMENTS);
}

static char own[SMALL];
static size_t piece;

static char* next_piece(long number) { return part_of(rank + 1) + number * piece % (part_size - piece + 1); }
static void copy_to(long number) { sci_memcpy(next_piece(number), own, piece), sci_flush(); }
static void copy_from(long number) { sci_memcpy(own, next_piece(number), piece); }

void sweep_copies(void) {
    static const size_t pieces[] = {100, 23000, SMALL};
    for (int i = 0; i < 6; ++i) {
        char name[64];
        piece = pieces[i / 2];
        snprintf(name, sizeof name, "sci_memcpy_%s_%zu", i % 2 ? "to" : "from", piece);
        create_parts((size_t)6 * SMALL);
        time_steps(name, i % 2 ? copy_to : copy_from);
        destroy_parts();
    }
}

static int file;
static FILE* stream;

static void write_file(void) { check(pwrite(file, part_of(rank + 1), SMALL, 0) == SMALL, "write"); }
static void read_file(void) { check(pread(file, part_of(rank + 1), SMALL, 0) == SMALL, "read"); }
static void fwrite_shared(long number) { fwrite(part_of(rank) + number % 1000 * 24, 24, 1, stream); }
static void fwrite_private(long number) { fwrite(own + number % 1000 * 24, 24, 1, stream); }

void sweep_files(void) {
    file = memfd_create("sweep", 0);
    stream = fopen("/dev/null", "w");
    create_parts(SMALL);
    time_once("write/page", write_file, (double)SMALL / PAGE);
    time_once("read/page", read_file, (double)SMALL / PAGE);
    time_steps("fwrite_24_shared", fwrite_shared);
    time_steps("fwrite_24_private", fwrite_private);
    destroy_parts();
    fclose(stream);
    close(file);
}
