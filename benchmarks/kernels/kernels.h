/* Each kernel sets up its data, does its work between the two timer calls, and checks the outcome. It returns
 * a digest of that in worker 0, which does not depend on the number of workers. */
#pragma once

#include "../team/team.h"

/* `shrink` halves the problem's side that many times. */
double fft(int shrink), lu(int shrink), radix(int shrink), nbody(int shrink), stencil(int shrink);
