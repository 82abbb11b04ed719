/* closed_streams before|after STREAM...: closes those standard streams before or after sci_init, and then
 * makes the runtime open every kind of descriptor while a thread keeps using the closed ones. It cannot
 * print, so its status names the check that failed. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <yasmin.h>

enum Failure { CALL_FAILED = 10, WRONG_VALUE, STREAM_USABLE, NUMBER_TAKEN, PROGRAM_DENIED_NUMBER };

static int is_closed[3];
static atomic_int done;
static long total;

static void require(int condition, enum Failure failure) {
    if (!condition) _exit(failure);
}

static void* use_closed_streams(void* unused) {
    do {
        for (int stream = 0; stream < 3; ++stream) {
            char bytes[8] = "garbage";
            if (!is_closed[stream]) continue;
            require(write(stream, bytes, sizeof bytes) < 0 && errno == EBADF, STREAM_USABLE);
            require(read(stream, bytes, sizeof bytes) < 0 && errno == EBADF, STREAM_USABLE);
        }
        usleep(20);
    } while (!done);
    return unused;
}

static void use_coherent_memory(void) {
    long* count;
    sci_distr_seg_p segment;
    require(sci_create_block_seg(sci_world(), (void**)&count, 1, sizeof *count, SCI_COHERENT, &segment) == 0,
            CALL_FAILED);
    __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
    sci_barrier(sci_world());
    require(*count == sci_get_groupsize(sci_world()), WRONG_VALUE);
}

/* A context has an endpoint of its own, which connects to each PE on first use. */
static void use_contexts(void) {
    shmem_ctx_t context;
    shmem_init();
    require(shmem_ctx_create(0, &context) == 0, CALL_FAILED);
    for (int pe = 0; pe < shmem_n_pes(); ++pe) {
        shmem_long_atomic_inc(&total, pe);
        shmem_ctx_long_atomic_inc(context, &total, pe);
    }
    shmem_ctx_quiet(context);
    shmem_barrier_all();
    require(total == 2L * shmem_n_pes(), WRONG_VALUE);
}

static void use_splits(void) {
    sci_group_p group;
    require(sci_group_split_type(sci_world(), SCI_SPLIT_FILEPATH, ".", &group) == 0, CALL_FAILED);
    require(sci_group_split_type(sci_world(), SCI_SPLIT_LOCALE, "subnet", &group) == 0, CALL_FAILED);
}

/* A placeholder is there only for a moment, as while a late connection is accepted. */
static void check_numbers_are_free(void) {
    for (int stream = 0; stream < 3; ++stream) {
        for (int flags; is_closed[stream] && (flags = fcntl(stream, F_GETFL)) >= 0; usleep(100))
            require(flags & O_PATH, NUMBER_TAKEN);
    }
    for (int stream = 0; stream < 3; ++stream) {
        int own = -1;
        for (int tries = 0; is_closed[stream] && own != stream; ++tries, usleep(1000)) {
            require(tries < 1000, PROGRAM_DENIED_NUMBER);
            close(own);
            own = socket(AF_UNIX, SOCK_DGRAM, 0);
        }
    }
}

/* Keeps the job's processes in place until the file "go" appears, if the file "hold" is there. */
static void pause_for_inspection(void) {
    if (access("hold", F_OK) != 0) return;
    sci_barrier(sci_world());
    close(creat("held", 0600));
    while (access("go", F_OK) != 0) usleep(10000);
}

int main(int argc, char** argv) {
    const int after = argc > 1 && strcmp(argv[1], "after") == 0;
    if (after) require(sci_init(NULL, NULL) == 0, CALL_FAILED);
    for (int word = 2; word < argc; ++word) is_closed[atoi(argv[word]) % 3] = 1;
    for (int stream = 0; stream < 3; ++stream) {
        if (is_closed[stream]) close(stream);
    }
    pthread_t user;
    pthread_create(&user, NULL, use_closed_streams, NULL);
    if (!after) require(sci_init(NULL, NULL) == 0, CALL_FAILED);
    use_coherent_memory();
    use_contexts();
    use_splits();
    done = 1;
    pthread_join(user, NULL);
    check_numbers_are_free();
    pause_for_inspection();
    return 0;
}
