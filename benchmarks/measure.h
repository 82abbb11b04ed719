/* What the programs that time the runtime share: a clock, their output, and the floors. */
#pragma once

#include <stddef.h>

/* Microseconds from some fixed moment. */
double now(void);

/* Prints a "name value" line for the harness. */
void report(const char* name, double value);

/* Sorts the values. */
double median_of(double* values, int count);

/* The median time, in microseconds, of `rounds` calls of `work`. */
double median_time(int rounds, void (*work)(void));

/* For a job of two ranks on two hosts. Rank 0 reports "tcp_latency", the time of 8 bytes one way over a
 * busy-polled TCP socket, and "raw_mib", that of 1 MiB with an answer. `share` must copy 128 bytes from
 * rank 0 to rank 1. */
void report_network_floors(int rank, void (*share)(char* bytes));

/* For two ranks on one host, which both see the same 256 zeroed bytes. Rank 0 reports "core_latency", the
 * time until one core sees another's store. */
void report_core_latency(int rank, void* shared);

/* The floors drift, so a program may have both ranks time them again between its own rounds, after they
 * have been reported once. Each takes a few milliseconds. */
double time_tcp_latency(void);
double time_swap(void); /* both send 8 bytes at once, and wait for the other's: a bare barrier */
double time_raw_mib(void);
double time_core_latency(void);
