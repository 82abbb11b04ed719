/* For programs that watch or stop the processes of their own host. */
#pragma once

#include <signal.h>
#include <unistd.h>

#include "subject.h"

/* Each test host has a network namespace of its own. */
static inline pid_t own_server(void) {
    FILE* found = popen("pgrep --newest --ns $$ --nslist net -x yasmin-server", "r");
    pid_t server;
    CHECK(found && fscanf(found, "%d", &server) == 1 && pclose(found) == 0);
    return server;
}

/* What follows `key` in a file of /proc/PROCESS. It lasts until the next call. */
static inline const char* proc_field(pid_t process, const char* name, const char* key) {
    static char line[256];
    snprintf(line, sizeof line, "/proc/%d/%s", process, name);
    FILE* file = fopen(line, "r");
    CHECK(file);
    do CHECK(fgets(line, sizeof line, file));
    while (strncmp(line, key, strlen(key)) != 0);
    fclose(file);
    return line + strlen(key) + strspn(line + strlen(key), " \t");
}

static inline void await_stop(pid_t process) {
    while (*proc_field(process, "status", "State:") != 'T') usleep(50);
}

static inline void stop_process(pid_t process) {
    CHECK(kill(process, SIGSTOP) == 0);
    await_stop(process);
}

static inline void resume_process(pid_t process) { CHECK(kill(process, SIGCONT) == 0); }
