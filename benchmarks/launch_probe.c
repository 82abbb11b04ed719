// The floors, ranks and readers of the launcher's benchmarks.
//
//   launch_probe spawn COUNT PROGRAM    starts COUNT copies with posix_spawn, and waits for them
//   launch_probe print COUNT            prints lines of 100 bytes through stdio
//   launch_probe read COUNT COMMAND...  reads COUNT such lines from a command: its rate, and the torn ones
//   launch_probe stall COMMAND...       reads nothing from a command: its peak memory after two seconds
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kLine = 100, kBuffer = 1 << 20 };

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

int main(int argc, char** argv) {
    if (argc > 3 && !strcmp(argv[1], "spawn")) return spawn_all(atol(argv[2]), argv + 3);
    if (argc == 3 && !strcmp(argv[1], "print")) return print_lines(atol(argv[2]));
    if (argc > 3 && !strcmp(argv[1], "read")) return read_lines(atol(argv[2]), argv + 3);
    if (argc > 2 && !strcmp(argv[1], "stall")) return stall(argv + 2);
    return 2;
}
