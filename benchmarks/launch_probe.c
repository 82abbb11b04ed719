// The floors, ranks and readers of the launcher's benchmarks.
//
//   launch_probe spawn COUNT PROGRAM    starts COUNT copies with posix_spawn, and waits for them
//   launch_probe print COUNT            prints lines of 100 bytes through stdio
//   launch_probe read COUNT COMMAND...  reads COUNT such lines from a command: its rate, and the torn ones
//   launch_probe stall COMMAND...       reads nothing from a command: its peak memory after two seconds
//   launch_probe exchange COUNT         as a rank: puts a key through PMI-1, and gets those of COUNT ranks
//   launch_probe vary COUNT COMMAND...  becomes the command, with COUNT more variables
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kLine = 100, kPmiLine = 1024, kBuffer = 1 << 20 };

static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int spawn_all(long count, char** argv) {
    pid_t pid;
    for (long i = 0; i < count; ++i) {
        if (posix_spawn(&pid, argv[0], NULL, NULL, argv, environ) != 0) return 1;
    }
    while (wait(NULL) > 0) continue;
    return 0;
}

static int print_lines(long count) {
    char line[kLine];
    memset(line, 'a' + getpid() % 26, sizeof line);
    line[0] = '{';
    line[kLine - 1] = '\n';
    for (long i = 0; i < count; ++i) fwrite(line, 1, sizeof line, stdout);
    return 0;
}

// Returns the pipe that is the command's standard output.
static int start(char** argv, pid_t* pid) {
    int ends[2];
    posix_spawn_file_actions_t files;
    if (pipe2(ends, O_CLOEXEC) != 0) exit(1);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    if (posix_spawnp(pid, argv[0], &files, NULL, argv, environ) != 0) exit(1);
    close(ends[1]);
    return ends[0];
}

// Whatever label it has, the rest must be one rank's line.
static int is_whole(const char* line, const char* end) {
    const char* text = memchr(line, '{', end - line);
    return text && end - text == kLine - 1 && text[1] == end[-1];
}

static int read_lines(long count, char** argv) {
    static char buffer[kBuffer];
    const double began = seconds();
    pid_t pid;
    const int from = start(argv, &pid);
    long whole = 0;
    for (ssize_t held = 0, got; (got = read(from, buffer + held, sizeof buffer - held)) > 0;) {
        const char *line = buffer, *limit = buffer + held + got;
        for (const char* end; (end = memchr(line, '\n', limit - line)); line = end + 1)
            whole += is_whole(line, end);
        held = limit - line;
        memmove(buffer, line, held);
    }
    int status;
    waitpid(pid, &status, 0);
    printf("rate %f\ntorn %ld\n", (double)count * kLine / 1e6 / (seconds() - began), count - whole);
    return status != 0;
}

static int stall(char** argv) {
    pid_t pid;
    start(argv, &pid);
    sleep(2);
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/status", pid);
    FILE* status = fopen(text, "re");
    for (long kilobytes; status && fgets(text, sizeof text, status);) {
        if (sscanf(text, "VmHWM: %ld", &kilobytes) == 1)
            printf("megabytes %f\n", (double)kilobytes * 1024 / 1e6);
    }
    kill(pid, SIGKILL);
    return 0;
}

// Whether the launcher's reply reports success.
static int ask(FILE* pmi, char* reply, const char* request) {
    if (dprintf(fileno(pmi), "%s\n", request) < 0 || !fgets(reply, kPmiLine, pmi)) return 0;
    return !strstr(reply, "rc=") || strstr(reply, "rc=0");
}

static int exchange(long count) {
    const char *fd = getenv("PMI_FD"), *rank = getenv("PMI_RANK"), *size = getenv("PMI_SIZE");
    FILE* pmi = fd && rank && size ? fdopen(atoi(fd), "r") : NULL;
    char request[kPmiLine], reply[kPmiLine], space[256];
    if (!pmi || !ask(pmi, reply, "cmd=init pmi_version=1 pmi_subversion=1")) return 1;
    if (!ask(pmi, reply, "cmd=get_my_kvsname") || !strstr(reply, "kvsname=")) return 1;
    sscanf(strstr(reply, "kvsname="), "kvsname=%255s", space);
    snprintf(request, sizeof request, "cmd=put kvsname=%s key=k%s value=%0100d", space, rank, 0);
    if (!ask(pmi, reply, request) || !ask(pmi, reply, "cmd=barrier_in")) return 1;
    for (long i = 1; i <= count; ++i) {
        snprintf(request, sizeof request, "cmd=get kvsname=%s key=k%ld", space,
                 (atol(rank) + i) % atol(size));
        if (!ask(pmi, reply, request)) return 1;
    }
    return !ask(pmi, reply, "cmd=finalize");
}

// env would take longer than the command: it searches for each name before it adds it.
static int run_with_variables(long count, char** argv) {
    enum { kMost = 100000 };
    static char* variables[2 * kMost];
    long used = 0;
    for (; environ[used] && used < kMost; ++used) variables[used] = environ[used];
    for (long i = 0; i < count && i < kMost - 1; ++i) {
        if (asprintf(&variables[used++], "V%ld=0123456789", i) < 0) return 1;
    }
    execvpe(argv[0], argv, variables);
    return 1;
}

int main(int argc, char** argv) {
    if (argc > 3 && !strcmp(argv[1], "spawn")) return spawn_all(atol(argv[2]), argv + 3);
    if (argc == 3 && !strcmp(argv[1], "print")) return print_lines(atol(argv[2]));
    if (argc > 3 && !strcmp(argv[1], "read")) return read_lines(atol(argv[2]), argv + 3);
    if (argc > 2 && !strcmp(argv[1], "stall")) return stall(argv + 2);
    if (argc == 3 && !strcmp(argv[1], "exchange")) return exchange(atol(argv[2]));
    if (argc > 3 && !strcmp(argv[1], "vary")) return run_with_variables(atol(argv[2]), argv + 3);
    return 2;
}
