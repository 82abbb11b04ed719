#include "measure.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

void report(const char* name, double value) { printf("%s %.6g\n", name, value); }

static int ascending(const void* one, const void* other) {
    return (*(const double*)one > *(const double*)other) - (*(const double*)one < *(const double*)other);
}

double median_of(double* values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

double median_time(int rounds, void (*work)(void)) {
    double times[rounds];
    for (int i = 0; i < rounds; ++i) {
        const double start = now();
        work();
        times[i] = now() - start;
    }
    return median_of(times, rounds);
}

enum { TRIPS = 200, MIB = 1 << 20 };
static int own_rank, peer_socket = -1;
static char block[MIB];
static atomic_long* flags;

static void check_or_die(int worked, const char* what) {
    if (worked) return;
    perror(what);
    exit(1);
}

static void move(int sender, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = own_rank == sender ? send(peer_socket, block + done, size - done, MSG_DONTWAIT)
                                                 : recv(peer_socket, block + done, size - done, MSG_DONTWAIT);
        check_or_die(count != 0, "the other rank has gone");
        if (count > 0) done += count;
    }
}

static void ping_pong_over_tcp(void) {
    for (int i = 0; i < 2 * TRIPS; ++i) move(i % 2, 8);
}

static void swap_words(void) {
    for (int i = 0; i < 2 * TRIPS; ++i) move(own_rank, 8), move(1 - own_rank, 8);
}

static void move_a_mib(void) {
    move(0, MIB);
    move(1, 8);
}

double time_tcp_latency(void) { return median_time(1, ping_pong_over_tcp) / (2 * TRIPS); }
double time_swap(void) { return median_time(1, swap_words) / (2 * TRIPS); }
double time_raw_mib(void) { return median_time(9, move_a_mib); }

void report_network_floors(int rank, void (*share)(char* bytes)) {
    own_rank = rank;
    memset(block, 1, MIB); /* untouched, it would be one page of zeroes, which never leaves the cache */
    char address[128] = "";
    char *host = address, *port = address + 120;
    int listener = -1;
    if (rank == 0) {
        struct sockaddr_in bound;
        socklen_t size = sizeof bound;
        listener = socket(AF_INET, SOCK_STREAM, 0);
        check_or_die(listen(listener, 1) == 0 && getsockname(listener, (struct sockaddr*)&bound, &size) == 0,
                     "listen");
        gethostname(host, 119);
        snprintf(port, 8, "%d", ntohs(bound.sin_port));
    }
    share(address);
    if (rank == 0) {
        peer_socket = accept(listener, NULL, NULL);
        close(listener);
    } else {
        struct addrinfo* found;
        check_or_die(getaddrinfo(host, port, &(struct addrinfo){.ai_family = AF_INET}, &found) == 0, host);
        peer_socket = socket(AF_INET, SOCK_STREAM, 0);
        check_or_die(connect(peer_socket, found->ai_addr, found->ai_addrlen) == 0, "connect");
        freeaddrinfo(found);
    }
    setsockopt(peer_socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    const double latency = median_time(15, ping_pong_over_tcp) / (2 * TRIPS),
                 mib = median_time(41, move_a_mib);
    if (rank != 0) return;
    report("tcp_latency", latency);
    report("raw_mib", mib);
}

static void ping_pong_in_memory(void) {
    static long turn;
    atomic_long *mine = flags + 16 * own_rank, *theirs = flags + 16 * (1 - own_rank);
    for (int i = 0; i < 10 * TRIPS; ++i) {
        ++turn;
        if (own_rank == 0) atomic_store_explicit(mine, turn, memory_order_release);
        while (atomic_load_explicit(theirs, memory_order_acquire) != turn) {
        }
        if (own_rank == 1) atomic_store_explicit(mine, turn, memory_order_release);
    }
}

double time_core_latency(void) { return median_time(3, ping_pong_in_memory) / (20 * TRIPS); }

void report_core_latency(int rank, void* shared) {
    own_rank = rank;
    flags = shared;
    const double time = median_time(15, ping_pong_in_memory) / (20 * TRIPS);
    if (rank == 0) report("core_latency", time);
}
