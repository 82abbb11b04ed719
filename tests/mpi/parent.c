// parent COMMAND: a Yasmin program whose ranks run a shell command while the runtime runs, and again
// afterwards.

#include <stdlib.h>
#include <yasmin.h>

int main(int argc, char** argv) {
    sci_init(&argc, &argv);
    const int during = system(argv[1]);
    sci_finalize();
    return during != 0 || system(argv[1]) != 0;
}
