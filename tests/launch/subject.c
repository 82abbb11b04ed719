// A rank that does what its first argument says. Launch scenarios use it where a shell would not do.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char* rank(void) { return getenv("YASMIN_RANK"); }

// Numbered lines through stdio, whose buffer ends in the middle of a line. Pauses halfway.
static int print_lines(long count) {
    for (long line = 0; line < count; ++line) {
        printf("%s %ld %.*s end\n", rank(), line, (int)(line % 61),
               "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx");
        if (line == count / 2) usleep(300000);
    }
    return 0;
}

// Succeeds if standard input is all the labelled lines of `print_lines` from `ranks` ranks.
static int check_lines(int ranks, long count) {
    long* next = calloc(ranks, sizeof *next);
    char text[256];
    int bad = 0;
    while (!bad && fgets(text, sizeof text, stdin)) {
        int label = -1, writer = -1, used = 0;
        long line = -1;
        bad = sscanf(text, "[%d] %d %ld%n", &label, &writer, &line, &used) != 3 || label != writer ||
              writer < 0 || writer >= ranks || line != next[writer]++ ||
              strlen(text + used) != strlen("  end\n") + line % 61;
        if (bad) fprintf(stderr, "torn or out of order: %s", text);
    }
    for (int writer = 0; writer < ranks; ++writer) bad |= next[writer] != count;
    free(next);
    return bad;
}

static int use_stack(long megabytes) {
    volatile char frame[megabytes << 20];
    for (long i = (megabytes << 20) - 1; i >= 0; i -= 4096) frame[i] = 0;
    return frame[(megabytes << 20) - 1];
}

// Prints a line with no flush, and waits for the file to exist.
static int print_then_await(const char* file) {
    printf("unflushed\n");
    while (access(file, F_OK) != 0) usleep(10000);
    return 0;
}

int main(int argc, char** argv) {
    if (argc == 3 && !strcmp(argv[1], "lines")) return print_lines(atol(argv[2]));
    if (argc == 4 && !strcmp(argv[1], "check-lines")) return check_lines(atoi(argv[2]), atol(argv[3]));
    if (argc == 3 && !strcmp(argv[1], "stack")) return use_stack(atol(argv[2]));
    if (argc == 3 && !strcmp(argv[1], "print-then-await")) return print_then_await(argv[2]);
    return 2;
}
