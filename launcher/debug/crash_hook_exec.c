/* Takes the crash hook out of LD_PRELOAD when a rank, such as a wrapper script, runs a program that could not
 * load it. These may run after vfork, so they change nothing but their own stack. */
#include "../mpi/wrapper_hook.h"
#include "hook_fit.h"

#define PRELOAD "LD_PRELOAD="
#define EXPORTED __attribute__((visibility("default")))

static int plain_execve(const char* path, char* const arguments[], char* const environment[]) {
    return (int)syscall(SYS_execve, path, arguments, environment);
}

static int exec_fitted(Exec* exec, const char* program, char* const arguments[], char* const environment[]) {
    size_t count = 0, at = 0;
    const char* hook = NULL;
    for (; environment && environment[count]; ++count) {
        if (strncmp(environment[count], PRELOAD, strlen(PRELOAD)) == 0)
            hook = strstr(environment[at = count], CRASH_HOOK_PATH);
    }
    if (!hook) return exec_in_job(exec, exec == execvpe, program, arguments, environment);

    const char *const variable = environment[at], *const end = hook + strlen(CRASH_HOOK_PATH);
    while (hook > variable + strlen(PRELOAD) && !strchr(": ", hook[-1])) --hook;
    char text[strlen(variable) + 1];
    *(char*)mempcpy(text, hook, end - hook) = '\0';
    const bool is_in_sight = syscall(SYS_faccessat, AT_FDCWD, text, R_OK) == 0;
    if (is_in_sight && hook_fits(program))
        return exec_in_job(exec, exec == execvpe, program, arguments, environment);

    memcpy(mempcpy(text, variable, hook - variable), end, strlen(end) + 1);
    char* fitted[count + 1];
    memcpy(fitted, environment, sizeof fitted);
    fitted[at] = text;
    return exec_in_job(exec, exec == execvpe, program, arguments, fitted);
}

EXPORTED int execve(const char* path, char* const arguments[], char* const environment[]) {
    return exec_fitted(plain_execve, path, arguments, environment);
}

EXPORTED int execv(const char* path, char* const arguments[]) {
    return exec_fitted(plain_execve, path, arguments, environ);
}

EXPORTED int execvp(const char* name, char* const arguments[]) {
    return exec_fitted(execvpe, name, arguments, environ);
}
