/* MPI libraries prefer PMI_FD to PMI_PORT even if that descriptor is closed, and run as a job of one if they
 * find neither. This makes system calls directly, because the program may wrap the C library's. */
#include "wrapper_hook.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../pmi/rank_socket.h"
#include "links_mpi.h"

#define TEXT(number) #number
#define SOCKET_VARIABLE(number) "PMI_FD=" TEXT(number)

/* In PMI_FD's place: Go's runtime finds the auxiliary vector by counting the variables. */
static char socket_closed[] = "PMI_FD_CLOSED=1";
static char** first_environment;

static bool starts_with(const char* text, const char* start) {
    while (*start && *text == *start) ++text, ++start;
    return !*start;
}

/* -1 if no variable starts so. */
static long find(char* const environment[], const char* start) {
    for (long at = 0; environment && environment[at]; ++at) {
        if (starts_with(environment[at], start)) return at;
    }
    return -1;
}

static size_t count(char* const environment[]) {
    size_t size = 0;
    while (environment && environment[size]) ++size;
    return size;
}

static bool has_socket(void) {
    int type;
    socklen_t size = sizeof type;
    return syscall(SYS_getsockopt, RANK_SOCKET_FD, SOL_SOCKET, SO_TYPE, &type, &size) == 0;
}

/* -1 unless PMI_FD names yrun's socket, and there is a port to use instead. */
static long find_socket_variable(char* const environment[]) {
    const long at = find(environment, SOCKET_VARIABLE(RANK_SOCKET_FD));
    const bool is_ours = at >= 0 && environment[at][sizeof SOCKET_VARIABLE(RANK_SOCKET_FD) - 1] == '\0';
    return is_ours && find(environment, "PMI_PORT=" RANK_PORT_PREFIX) >= 0 ? at : -1;
}

/* For a parent that started this program some other way than through exec_in_job. */
__attribute__((constructor)) static void check_socket(void) {
    first_environment = environ;
    const int programs_errno = errno;
    const long at = find_socket_variable(environ);
    if (at >= 0 && !has_socket()) environ[at] = socket_closed;
    errno = programs_errno;
}

/* As when an MPI program starts another, to run alone. A container with a network of its own cannot ask. */
static bool place_is_taken(void) {
    const long port = find(first_environment, "PMI_PORT=" RANK_PORT_PREFIX),
               id = find(first_environment, "PMI_ID=");
    if (port < 0 || id < 0) return true;
    unsigned number = 0;
    for (const char* digit = first_environment[port] + strlen("PMI_PORT=" RANK_PORT_PREFIX); *digit; ++digit)
        number = number * 10 + (*digit - '0');
    const struct sockaddr_in agent = {
        .sin_family = AF_INET, .sin_port = htons(number), .sin_addr = {htonl(INADDR_LOOPBACK)}};

    char text[128];
    const int size =
        snprintf(text, sizeof text, "cmd=initack pmiid=%.20s\n", first_environment[id] + strlen("PMI_ID="));
    const long connection = syscall(SYS_socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool taken = syscall(SYS_connect, connection, &agent, sizeof agent) == 0 &&
                       syscall(SYS_sendto, connection, text, size, MSG_NOSIGNAL, NULL, 0) == size &&
                       TEMP_FAILURE_RETRY(syscall(SYS_read, connection, text, sizeof text - 1)) > 0 &&
                       starts_with(text, "cmd=refused");
    syscall(SYS_close, connection);
    return taken;
}

static bool is_mpi_program(const char* program, bool searches) {
    if (!searches || strchr(program, '/')) return links_mpi(program);
    const long at = find(environ, "PATH=");
    for (const char* folder = at < 0 ? "/bin:/usr/bin" : environ[at] + strlen("PATH=");; ++folder) {
        const int size = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", size, folder, size ? "/" : "", program);
        if (syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0) return links_mpi(path);
        if (!*(folder += size)) return false;
    }
}

/* Whoever removes only the launcher's own variables wants a program to run alone. */
static bool is_cleared(char* const environment[]) {
    return find(environment, "YASMIN_JOB=") < 0 && find(environment, "PMI_") < 0 &&
           find(environment, "PMIX_RANK=") < 0;
}

static bool is_for_mpi(const char* variable) {
    /* The launcher's own are among these, and those of container_settings.cpp. */
    static const char starts[][12] = {"PMI_", "PMIX_", "MPICH_", "MPIR_CVAR_", "OMPI_MCA_", "UCX_"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; ++i) {
        if (starts_with(variable, starts[i])) return true;
    }
    return false;
}

int exec_in_job(Exec* exec, bool searches, const char* program, char* const arguments[],
                char* const environment[]) {
    char* mended[count(environment) + count(first_environment) + 1];
    size_t size = 0;
    for (; environment && environment[size]; ++size) mended[size] = environment[size];
    if (is_cleared(environment) && is_mpi_program(program, searches) && !place_is_taken()) {
        for (char** variable = first_environment; *variable; ++variable) {
            if (is_for_mpi(*variable)) mended[size++] = *variable;
        }
    }
    mended[size] = NULL;

    const long at = find_socket_variable(mended);
    if (at >= 0 && (!has_socket() || syscall(SYS_fcntl, RANK_SOCKET_FD, F_GETFD) != 0))
        mended[at] = socket_closed;
    return exec(program, arguments, mended);
}
