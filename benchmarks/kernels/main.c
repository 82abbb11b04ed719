/* Five small relatives of the SPLASH programs. Prints each one's time in milliseconds, and a digest of its
 * result.
 *
 *     kernels KIND SHRINK [KERNEL...]
 *     kernels-pthreads THREADS SHRINK [KERNEL...] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../measure.h"
#include "kernels.h"

static char** chosen;
static int shrink_by;

static void run_chosen(void) {
    static const struct {
        const char* name;
        double (*run)(int);
    } kernels[] = {{"fft", fft}, {"lu", lu}, {"radix", radix}, {"nbody", nbody}, {"stencil", stencil}};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; ++i) {
        int wanted = !*chosen;
        for (char** name = chosen; *name; ++name) wanted |= strcmp(*name, kernels[i].name) == 0;
        if (!wanted) continue;
        const double digest = kernels[i].run(shrink_by);
        free_shared_arrays();
        if (worker != 0) continue;
        report(kernels[i].name, timed_ms());
        printf("digest of %s %.17g\n", kernels[i].name, digest);
    }
}

int main(int argc, char** argv) {
    if (argc < 3) return fputs("usage: kernels KIND|THREADS SHRINK [KERNEL...]\n", stderr), 2;
    shrink_by = atoi(argv[2]);
    chosen = argv + 3;
    run_team(atoi(argv[1]), run_chosen);
    return 0;
}
