/* Takes the crash hook out of LD_PRELOAD when a rank, such as a wrapper script, runs a program that could not
 * load it. These may run after vfork, so they change nothing but their own stack. */
#include "../mpi/variables.h"
#include "../mpi/wrapper_hook.h"
#include "hook_fit.h"

#define EXPORTED __attribute__((visibility("default")))

static int plain_execve(const char* path, char* const arguments[], char* const environment[]) {
    return (int)syscall(SYS_execve, path, arguments, environment);
}

static int exec_fitted(Exec* exec, const char* program, char* const arguments[], char* const environment[]) {
    const long at = find_variable(environment, PRELOAD);
    const char* hook = at < 0 ? NULL : hook_in(environment[at]);
    if (!hook) return exec(program, arguments, environment);

    const char *const variable = environment[at], *const end = hook + strcspn(hook, ": ");
    char text[strlen(variable) + 1];
    *(char*)mempcpy(text, hook, end - hook) = '\0';
    const bool is_in_sight = syscall(SYS_faccessat, AT_FDCWD, text, R_OK) == 0;
    if (is_in_sight && hook_fits(program)) return exec(program, arguments, environment);

    memcpy(mempcpy(text, variable, hook - variable), end, strlen(end) + 1);
    char* fitted[count_variables(environment) + 1];
    memcpy(fitted, environment, sizeof fitted);
    fitted[at] = text;
    return exec(program, arguments, fitted);
}

static int fitted_execve(const char* path, char* const arguments[], char* const environment[]) {
    return exec_fitted(plain_execve, path, arguments, environment);
}

static int fitted_execvpe(const char* name, char* const arguments[], char* const environment[]) {
    return exec_fitted(execvpe, name, arguments, environment);
}

EXPORTED int execve(const char* path, char* const arguments[], char* const environment[]) {
    return exec_in_job(fitted_execve, path, arguments, environment);
}

EXPORTED int execv(const char* path, char* const arguments[]) {
    return exec_in_job(fitted_execve, path, arguments, environ);
}

EXPORTED int execvp(const char* name, char* const arguments[]) {
    return exec_in_job(fitted_execvpe, name, arguments, environ);
}
