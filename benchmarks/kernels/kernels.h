/* Each kernel sets up its data, does its work between the two timer calls, and checks the outcome. It returns
 * a digest of that in worker 0, which does not depend on the number of workers. */
#pragma once

#include <stdint.h>

#include "team.h"

/* `shrink` halves the problem's side that many times. */
double fft(int shrink), lu(int shrink), radix(int shrink), nbody(int shrink), stencil(int shrink);

/* Both are barriers. */
void start_timer(void);
void stop_timer(void);

/* Ends the program unless it holds. */
void check(int holds, const char* what);

/* The same bits for the same index. */
static inline uint32_t random_bits(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    return bits >> 32;
}

/* From -1 to 1. */
static inline double random_real(uint64_t index) { return random_bits(index) / 2147483648.0 - 1; }
