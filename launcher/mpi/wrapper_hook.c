/* MPI libraries prefer PMI_FD to PMI_PORT even if that descriptor is closed, and run as a job of one if they
 * find neither. This makes system calls directly, because the program may wrap the C library's.
 *
 * A cleared environment gets the rank's variables back at its front, with this library and an end mark. In
 * the new process, the library hides them unless that may be the rank's program, and so on at each exec. */
#include "wrapper_hook.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../pmi/rank_socket.h"
#include "../debug/crash_event.h"
#include "container_variables.h"
#include "variables.h"

#define TEXT(number) #number
#define SOCKET_VARIABLE(number) "PMI_FD=" TEXT(number)

/* In PMI_FD's place: Go's runtime finds the auxiliary vector by counting the variables. */
static char socket_closed[] = "PMI_FD_CLOSED=1";
static char end_of_restored[] = "PMI_RESTORED=1";
/* Set by the rank's program, for its descendants. */
static char below_program[] = "PMI_BELOW_PROGRAM=1";

static char** first_environment;
static bool is_program;

/* MPICH 4 shuts it down as it finalizes, and so for a script's later programs too. */
static bool has_socket(void) {
    char byte;
    const long size = syscall(SYS_recvfrom, RANK_SOCKET_FD, &byte, 1, MSG_PEEK | MSG_DONTWAIT, NULL, NULL);
    return size > 0 || (size < 0 && errno == EAGAIN);
}

/* -1 unless PMI_FD names yrun's socket, and there is a port to use instead. */
static long find_socket_variable(char* const environment[]) {
    const long at = find_variable(environment, SOCKET_VARIABLE(RANK_SOCKET_FD));
    const bool is_ours = at >= 0 && environment[at][sizeof SOCKET_VARIABLE(RANK_SOCKET_FD) - 1] == '\0';
    return is_ours && find_variable(environment, "PMI_PORT=" RANK_PORT_PREFIX) >= 0 ? at : -1;
}

static bool is_to_restore(const char* variable) {
    /* The launcher's own are among these, and those of container_variables.c. */
    static const char starts[][12] = {"PMI_", "PMIX_", "MPICH_", "MPIR_CVAR_", "OMPI_MCA_", "UCX_"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; ++i) {
        if (starts_with(variable, starts[i])) return true;
    }
    return starts_with(variable, CRASH_SOCKET_VARIABLE "=");
}

/* The mark counts too. 0 if there is none, or if a process without this library has changed the order. */
static size_t count_restored(char* const environment[]) {
    if (!environment || !environment[0] || !starts_with(environment[0], PRELOAD)) return 0;
    for (size_t at = 1; environment[at] && is_to_restore(environment[at]); ++at) {
        if (starts_with(environment[at], end_of_restored)) return at + 1;
    }
    return 0;
}

static void hide_restored(void) {
    const size_t count = count_restored(environ);
    if (count == 0) return;
    if (environ == first_environment) {
        environ += count;
    } else { /* a library has called setenv, which will reallocate this array */
        memmove(environ, environ + count, (count_variables(environ + count) + 1) * sizeof *environ);
    }
}

/* Not libpmix, which launchers load too. */
static int is_parallel_library(struct dl_phdr_info* library, size_t size, void* unused) {
    (void)size, (void)unused;
    static const char starts[][16] = {"/libmpi", "/libpmi.", "/libpmi2.", "/libyasmin.so"};
    const char* name = "";
    for (const char* letter = library->dlpi_name; *letter; ++letter) {
        if (*letter == '/') name = letter;
    }
    for (size_t i = 0; i < sizeof starts / sizeof *starts; ++i) {
        if (starts_with(name, starts[i])) return true;
    }
    return false;
}

/* These load MPI as they run. */
static bool is_interpreter(void) {
    const char* name = program_invocation_short_name;
    return starts_with(name, "python") || starts_with(name, "julia") || starts_with(name, "java");
}

const char* hook_in(const char* preload) {
    const char* hook = strstr(preload, CRASH_HOOK_PATH);
    while (hook && hook > preload + strlen(PRELOAD) && !strchr(": ", hook[-1])) --hook;
    return hook;
}

/* After the crash hook's, which reads a variable that this may hide. */
__attribute__((constructor(102))) static void enter_process(int count, char** arguments, char** environment) {
    (void)count, (void)arguments;
    first_environment = environment;
    const int programs_errno = errno;
    /* For a parent that started this program some other way than through exec_in_job. */
    const long at = find_socket_variable(environ);
    if (at >= 0 && !has_socket()) environ[at] = socket_closed;

    if (dl_iterate_phdr(is_parallel_library, NULL)) {
        /* The port refuses it while the program above has the place. The socket would admit both. */
        if (at >= 0 && find_variable(environment, below_program) >= 0) environ[at] = socket_closed;
        /* A preloaded tool may bring MPI into every wrapper. */
        const long preload = find_variable(environment, PRELOAD);
        is_program = preload >= 0 && !strpbrk(environment[preload], ": ");
        if (is_program) putenv(below_program);
    } else if (!is_interpreter()) {
        hide_restored();
    }
    errno = programs_errno;
}

/* As when an MPI program starts another, to run alone. A container with a network of its own cannot ask. */
static bool place_is_taken(void) {
    const long port = find_variable(first_environment, "PMI_PORT=" RANK_PORT_PREFIX),
               id = find_variable(first_environment, "PMI_ID=");
    if (port < 0 || id < 0) return true;
    unsigned number = 0;
    for (const char* digit = first_environment[port] + strlen("PMI_PORT=" RANK_PORT_PREFIX); *digit; ++digit)
        number = number * 10 + (*digit - '0');
    const struct sockaddr_in agent = {
        .sin_family = AF_INET, .sin_port = htons(number), .sin_addr = {htonl(INADDR_LOOPBACK)}};

    char text[128];
    const int size =
        snprintf(text, sizeof text, "cmd=is_free pmiid=%.20s\n", first_environment[id] + strlen("PMI_ID="));
    const long connection = syscall(SYS_socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool taken = syscall(SYS_connect, connection, &agent, sizeof agent) == 0 &&
                       syscall(SYS_sendto, connection, text, size, MSG_NOSIGNAL, NULL, 0) == size &&
                       TEMP_FAILURE_RETRY(syscall(SYS_read, connection, text, sizeof text - 1)) > 0 &&
                       starts_with(text, "cmd=refused");
    syscall(SYS_close, connection);
    return taken;
}

/* Whoever removes only the launcher's own variables wants a program to run alone. */
static bool is_cleared(char* const environment[]) {
    return find_variable(environment, "YASMIN_JOB=") < 0 && find_variable(environment, "PMI_") < 0 &&
           find_variable(environment, "PMIX_RANK=") < 0;
}

static bool passes_place_on(void) {
    return !is_program && find_variable(first_environment, below_program) < 0 && !place_is_taken();
}

/* Writes what goes before the cleared `environment`, and returns how many. `preload` may be null. */
static size_t restore(char* to[], char* preload, char* const environment[]) {
    size_t size = 0;
    if (preload) to[size++] = preload;
    for (char** variable = first_environment; *variable; ++variable) {
        if (is_to_restore(*variable) && !starts_with(*variable, end_of_restored) &&
            !find_by_name(environment, "", *variable))
            to[size++] = *variable;
    }
    if (preload) to[size++] = end_of_restored;
    return size;
}

static int exec_container(Exec* exec, const char* program, char* const arguments[],
                          char* const environment[]) {
    const size_t room = write_container_variables(arguments, environment, NULL);
    char text[room + 1];
    write_container_variables(arguments, environment, text);
    size_t size = count_variables(environment), added = 0;
    for (size_t at = 0; at < room; ++at) added += !text[at];
    char* all[size + added + 1];
    memcpy(all, environment, size * sizeof *all);
    for (size_t at = 0; at < room; at += strlen(text + at) + 1) all[size++] = text + at;
    all[size] = NULL;
    return exec(program, arguments, all);
}

int exec_in_job(Exec* exec, const char* program, char* const arguments[], char* const environment[]) {
    const bool restores = is_cleared(environment) && passes_place_on();
    const long ours =
        restores && find_variable(environment, PRELOAD) < 0 ? find_variable(first_environment, PRELOAD) : -1;
    const char* path = ours < 0 ? NULL : hook_in(first_environment[ours]);
    char preload[sizeof PRELOAD + (path ? strlen(path) : 0)];
    if (path) *(char*)mempcpy(stpcpy(preload, PRELOAD), path, strcspn(path, ": ")) = '\0';

    char* mended[count_variables(environment) + count_variables(first_environment) + 3];
    size_t size = restores ? restore(mended, path ? preload : NULL, environment) : 0;
    for (size_t at = 0; environment && environment[at]; ++at) mended[size++] = environment[at];
    mended[size] = NULL;

    const long at = find_socket_variable(mended);
    if (at >= 0 && (!has_socket() || syscall(SYS_fcntl, RANK_SOCKET_FD, F_GETFD) != 0))
        mended[at] = socket_closed;
    const bool is_ranks_container = arguments && arguments[0] && is_container_starter(arguments[0]) &&
                                    find_variable(mended, "PMI_PORT=" RANK_PORT_PREFIX) >= 0;
    return is_ranks_container ? exec_container(exec, program, arguments, mended)
                              : exec(program, arguments, mended);
}
