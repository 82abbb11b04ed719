// mpi_subject MODE [ARGUMENT...]: uses one of the things that MPI needs a launcher for.

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static char host[256];

static int attribute(int key) {
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : -1;
}

static int sum_of_ranks(MPI_Comm group) {
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, group);
    return sum;
}

static void describe(void) {
    MPI_Comm shared;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    MPI_Comm_size(shared, &neighbours);
    MPI_Comm_free(&shared);
    printf("%d/%d host=%s shared=%d program=%d universe=%d sum=%d\n", rank, size, host, neighbours,
           attribute(MPI_APPNUM), attribute(MPI_UNIVERSE_SIZE), sum_of_ranks(MPI_COMM_WORLD));
}

// In a message so large that ranks on one host would copy it straight from each other's memory.
static void count_ranks(void) {
    enum { kLength = 1 << 18 };
    static int ones[kLength], sums[kLength];
    for (int i = 0; i < kLength; ++i) ones[i] = 1;
    MPI_Allreduce(ones, sums, kLength, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d ranks\n", sums[0] == sums[kLength - 1] ? sums[0] : -1);
}

static void look_up(const char* when) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1) {
        const int found = MPI_Lookup_name("ocean", MPI_INFO_NULL, port) == MPI_SUCCESS;
        printf("%s: %s\n", when, found ? port : "unknown");
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void publish(void) {
    const char port[MPI_MAX_PORT_NAME] = "tag#0$pier=7$";
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    look_up("before");
    if (rank == 0) MPI_Publish_name("ocean", MPI_INFO_NULL, port);
    look_up("published");
    if (rank == 0) MPI_Unpublish_name("ocean", MPI_INFO_NULL, port);
    look_up("withdrawn");
}

// Arguments: how many children, their program, and perhaps an info key and its value.
static void spawn(char** arguments) {
    MPI_Info info;
    MPI_Info_create(&info);
    if (arguments[2]) MPI_Info_set(info, arguments[2], arguments[3]);
    MPI_Comm children;
    char* words[] = {"child", "two words", NULL};
    MPI_Comm_spawn(arguments[1], words, atoi(arguments[0]), info, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    printf("parent %d/%d: the children's ranks add up to %d\n", rank, size, sum_of_ranks(children));
    MPI_Comm_disconnect(&children);
}

// Arguments: a program and a host for each try. Errors are returned.
static void try_spawns(char** arguments) {
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (; arguments[0]; arguments += 2) {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "host", arguments[1]);
        MPI_Comm children;
        char* words[] = {"child", "at last", NULL};
        const int result =
            MPI_Comm_spawn(arguments[0], words, 1, info, 0, MPI_COMM_SELF, &children, MPI_ERRCODES_IGNORE);
        MPI_Info_free(&info);
        printf("%s on %s: %s\n", arguments[0], arguments[1], result == MPI_SUCCESS ? "started" : "failed");
        if (result != MPI_SUCCESS) continue;
        sum_of_ranks(children);
        MPI_Comm_disconnect(&children);
    }
}

static void child(const char* argument) {
    MPI_Comm parent;
    int parents;
    MPI_Comm_get_parent(&parent);
    MPI_Comm_remote_size(parent, &parents);
    sum_of_ranks(parent);
    printf("child %d/%d on %s: %d parents, \"%s\"\n", rank, size, host, parents, argument);
    MPI_Comm_disconnect(&parent);
}

// The last rank goes, and the others wait for a message from it.
static void leave(const char* how, int status) {
    if (rank == size - 1 && strcmp(how, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, status);
    if (rank == size - 1) _exit(status);
    MPI_Recv(&status, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void kill_agent(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) kill(getppid(), SIGKILL);
    pause();
}

static void await_file(const char* file) {
    while (access(file, F_OK) != 0) usleep(10000);
}

// The last rank fails, and the others save their results once `file` exists.
static int fail_late(const char* file) {
    if (rank == size - 1) return 7;
    await_file(file);
    puts("saved");
    return 0;
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void count_in(MPI_Group group, const char* name) {
    MPI_Comm members;
    int one = 1, count;
    MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &members);
    MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, members);
    printf("%s: %d\n", name, count);
    MPI_Comm_free(&members);
}

static int use_session(void) {
    MPI_Session session;
    MPI_Group all, some;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_rank(all, &rank);
    MPI_Group_excl(all, 1, (int[]){0}, &some);
    count_in(all, "all");
    if (rank != 0) count_in(some, "some");
    MPI_Group_free(&some);
    MPI_Group_free(&all);
    return MPI_Session_finalize(&session);
}
#else
static int use_session(void) { return 1; }
#endif

int main(int argc, char** argv) {
    if (strcmp(argv[1], "session") == 0) return use_session();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    gethostname(host, sizeof host);

    const char* mode = argv[1];
    if (strcmp(mode, "describe") == 0) describe();
    if (strcmp(mode, "count") == 0) count_ranks();
    if (strcmp(mode, "run") == 0 && system(argv[2]) != 0) return 1;
    if (strcmp(mode, "publish") == 0) publish();
    if (strcmp(mode, "spawn") == 0) spawn(argv + 2);
    if (strcmp(mode, "try-spawns") == 0) try_spawns(argv + 2);
    if (strcmp(mode, "kill-agent") == 0) kill_agent();
    if (strcmp(mode, "child") == 0) child(argv[2]);
    if (strcmp(mode, "abort") == 0 || strcmp(mode, "exit") == 0) leave(mode, atoi(argv[2]));

    // Across hosts, MPICH 4.0 with UCX often hangs in MPI_Finalize, under every launcher.
    if (getenv("SKIP_FINALIZE")) {
        fflush(stdout);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) MPI_Abort(MPI_COMM_WORLD, 0);
        for (;;) pause();
    }
    MPI_Finalize();
    if (strcmp(mode, "run-late") == 0) return system(argv[2]) != 0;
    return strcmp(mode, "fail-late") == 0 ? fail_late(argv[2]) : 0;
}
