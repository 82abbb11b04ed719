/* A host's first rank is killed, as by Ctrl-C, as soon as it has started the server, which it learns by
 * SIGCHLD. */
#include <signal.h>

#include "subject.h"

static void die(int unused) {
    (void)unused;
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

int main(int argc, char** argv) {
    signal(SIGCHLD, die);
    join_job(&argc, &argv);
    CHECK(!"went on");
}
