#include "team.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "../measure.h"

_Thread_local int worker;
int workers;

static _Thread_local double elapsed;

void start_timer(void) {
    barrier();
    elapsed = -now();
}

void stop_timer(void) {
    barrier();
    elapsed += now();
}

double timed_ms(void) { return elapsed / 1000; }

void check(int holds, const char* what) {
    if (holds) return;
    fprintf(stderr, "%s: wrong result in %s\n", program_invocation_short_name, what);
    exit(1);
}
