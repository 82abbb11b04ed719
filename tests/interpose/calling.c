/* File, socket and stdio calls on shared memory that is at another host. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "absent.h"

/* A scrap, more than stdio buffers, and more than the library moves in one piece. */
static const volatile size_t sizes[] = {20, 70000, 4 * MIB + 5000};
static char own[BUFFER_SIZE];

static FILE* stream;
static int fd;
static char* memory;
static struct iovec parts[3];

static void start(size_t size, int file_has_letters) {
    fd = memfd_create("file", 0);
    fill_pattern(own, size);
    if (file_has_letters) CHECK(pwrite(fd, own, size, 0) == (ssize_t)size);
    CHECK((stream = fdopen(fd, "r+")));
}

static void cut_into_parts(char* start, size_t size) {
    memory = start;
    parts[0] = (struct iovec){start, 9};
    parts[1] = (struct iovec){NULL, 0};
    parts[2] = (struct iovec){start + 9, size - 9};
}

static void check_written(size_t size) {
    CHECK(fflush(stream) == 0);
    memset(own, 0, size);
    CHECK(pread(fd, own, size + 1, 0) == (ssize_t)size && has_pattern(own, size));
    fclose(stream);
}

static void check_read(size_t size) {
    barrier();
    CHECK(has_pattern(buffer_of(rank + 1), size) && buffer_of(rank + 1)[size] == 0);
    fclose(stream);
}

/* `call` must move all `size` bytes between `text` and the file, and give their number. */
#define TRY(call, reads, check)                        \
    for (int i = 0; i < 3; ++i) {                      \
        start(sizes[i], reads);                        \
        char* const text = absent(sizes[i], !(reads)); \
        const size_t size = sizes[i];                  \
        cut_into_parts(text, size);                    \
        CHECK((size_t)(call) == size);                 \
        check(size);                                   \
    }
#define WRITES(call) TRY(call, 0, check_written)
#define READS(call) TRY(call, 1, check_read)

/* Shows that the other cases test something. */
static void unwrapped(void) {
    const int spans = spans_hosts();
    start(0, 0);
    const long written = syscall(SYS_write, fd, absent(100, 1), 100);
    CHECK(spans ? written < 0 && errno == EFAULT : written == 100);
    fclose(stream);
}

static void files(void) {
    WRITES(write(fd, text, size))
    WRITES(pwrite(fd, text, size, 0))
    WRITES(writev(fd, parts, 3))
    WRITES(pwritev(fd, parts, 3, 0))
    WRITES(pwritev2(fd, parts, 3, -1, 0))
    READS(read(fd, text, size))
    READS(pread(fd, text, size, 0))
    READS(readv(fd, parts, 3))
    READS(preadv(fd, parts, 3, 0))
    READS(preadv2(fd, parts, 3, -1, 0))

    /* A short read leaves the rest alone, and errors come through. */
    start(10, 1);
    char* text = absent(5000, 0);
    CHECK(read(fd, text, 5000) == 10 && text[10] == ' ' && read(fd, text, 5000) == 0);
    CHECK(read(-1, text, 5000) < 0 && errno == EBADF && write(-1, text, 0) < 0 && errno == EBADF);
    const struct iovec private_part = {own, 10};
    CHECK(writev(fd, absent_copy(&private_part, sizeof private_part), 1) == 10);
    CHECK(getrandom(text = absent(64, 1), 64, 0) == 64 && !has_pattern(text, 64));
    fclose(stream);
}

static void streams(void) {
    WRITES(fwrite(text, 1, size, stream))
    WRITES(fwrite_unlocked(text, size, 1, stream) * size)
    WRITES(fputs(text, stream) < 0 ? 0 : size)
    WRITES((setbuf(stream, NULL), fputs_unlocked(text, stream) < 0 ? 0 : size))
    WRITES(fprintf(stream, "%c%-*s", 'a', 3, text + 1))
    WRITES(fprintf(stream, text, 0))
    WRITES(dprintf(fd, "%2$.*1$s", (int)size, text))
    READS(fread(text, 1, size, stream))
    READS(fread_unlocked(text, size, 1, stream) * size)
    READS((setbuf(stream, NULL), fread(text, 1, size, stream)))

    start(100, 1);
    CHECK(setvbuf(stream, absent(PAGE, 0), _IOFBF, PAGE) == 0);
    CHECK(fread(absent(300, 0), 30, 10, stream) == 3 && feof(stream) && !ferror(stream));
    fclose(stream);
}

/* Prints two lines of 70,000 letters. */
static void printing(void) {
    CHECK(puts(absent(70000, 1)) >= 0);
    CHECK(printf("%s%c", absent(70000, 1), '\n') == 70001);
}

static void* send_letters(void* size) {
    CHECK(send(fd, own, (size_t)size, 0) == (ssize_t)size);
    return NULL;
}

static struct sockaddr_in bound_address(int socket) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    CHECK(bind(socket, absent_copy(&address, sizeof address), sizeof address) == 0);
    socklen_t size = sizeof address;
    struct sockaddr_in* const found = absent_copy(&address, sizeof address);
    CHECK(getsockname(socket, (struct sockaddr*)found, &size) == 0 && found->sin_port != 0);
    return *found;
}

static void sockets(void) {
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const struct sockaddr_in address = bound_address(listener);
    fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(listen(listener, 1) == 0 &&
          connect(fd, absent_copy(&address, sizeof address), sizeof address) == 0);
    socklen_t address_size = sizeof address;
    const int far = accept(listener, (struct sockaddr*)absent(sizeof address, 0), &address_size);
    CHECK(far >= 0);

    pthread_t sender;
    char* const text = absent(sizes[2], 0);
    fill_pattern(own, sizes[2]);
    pthread_create(&sender, NULL, send_letters, (void*)sizes[2]);
    CHECK(recv(far, text, sizes[2], MSG_WAITALL) == (ssize_t)sizes[2] && has_pattern(text, sizes[2]));
    pthread_join(sender, NULL);
    CHECK(send(fd, absent(1000, 1), 1000, 0) == 1000);
    CHECK(read(far, own, 1) == 1 && recv(far, own + 1, 999, MSG_WAITALL) == 999 && has_pattern(own, 1000));
    CHECK(recv(far, absent(10, 0), 10, MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

/* Each stays one datagram. */
static void datagrams(void) {
    const int port = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in address = bound_address(port), from = {0};
    socklen_t from_size = sizeof from;
    CHECK(sendto(port, absent(9000, 1), 9000, 0, (struct sockaddr*)&address, sizeof address) == 9000);
    char* const text = absent(sizes[0], 0);
    CHECK(recvfrom(port, text, sizes[0], MSG_TRUNC, (struct sockaddr*)&from, &from_size) == 9000);
    CHECK(has_pattern(text, sizes[0]) && text[sizes[0]] == 0 && from.sin_port == address.sin_port);

    cut_into_parts(absent(9000, 1), 9000);
    CHECK(sendmsg(port, &(struct msghdr){&address, sizeof address, parts, 3}, 0) == 9000);
    cut_into_parts(absent(8000, 0), 8000);
    struct msghdr message = {own, 100, parts, 3};
    CHECK(recvmsg(port, &message, 0) == 8000 && has_pattern(memory, 8000));
    CHECK(message.msg_flags == MSG_TRUNC && message.msg_namelen == sizeof address);
}

static void paths(void) {
    char folder[32], file[48], moved[48];
    snprintf(folder, sizeof folder, "folder%d", rank);
    snprintf(file, sizeof file, "%s/file", folder);
    snprintf(moved, sizeof moved, "%s/moved", folder);
    struct stat status = {0};
    umask(0);
    CHECK(mkdir(absent_text(folder), 0700) == 0 && closedir(opendir(absent_text(folder))) == 0);
    CHECK((fd = open(absent_text(file), O_CREAT | O_WRONLY, 0640)) >= 0);
    struct stat* const found = absent_copy(&status, sizeof status);
    CHECK(fstat(fd, found) == 0 && found->st_mode == (S_IFREG | 0640));
    CHECK(close(openat(AT_FDCWD, absent_text(file), (int)sizes[0] & O_ACCMODE)) == 0);
    CHECK(truncate(absent_text(file), 5) == 0 && stat(absent_text(file), &status) == 0 &&
          status.st_size == 5);
    CHECK((stream = fopen(absent_text(file), "r")) && fclose(stream) == 0);
    CHECK(rename(absent_text(file), moved) == 0 && access(absent_text(file), F_OK) < 0 && errno == ENOENT);
    CHECK(unlink(absent_text(moved)) == 0 && remove(absent_text(folder)) == 0);
}

static void children(void) {
    CHECK(wait(NULL) < 0 && errno == ECHILD);
    int status = system(absent_text("exit 7"));
    CHECK(WEXITSTATUS(status) == 7 && (stream = popen(absent_text("printf abc"), "r")));
    CHECK(fread(memory = absent(3, 0), 1, 3, stream) == 3 && has_pattern(memory, 3) && pclose(stream) == 0);

    /* A child that exits ends nothing but itself. */
    pid_t child = fork();
    if (child == 0) {
        sci_set_errors(SCI_ERRORS_RETURN);
        exit(sci_barrier(sci_world()) == SCI_ERR_STATE ? 0 : 1);
    }
    CHECK(wait(&status) == child && status == 0);
    CHECK(wait(NULL) < 0 && errno == ECHILD);
}

/* The pages are taken away again and again while the calls are under way. */
static void contested(void) {
    char* const room = (char*)shared(50L * ranks, SCI_COHERENT) + 50 * rank;
    start(50, 1);
    for (int round = 0; round < 300; ++round) {
        memset(room, 0, 50);
        CHECK(pread(fd, room, 50, 0) == 50 && pwrite(fd, room, 50, 0) == 50);
    }
    check_written(50);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {
        {"unwrapped", unwrapped}, {"files", files},         {"streams", streams},
        {"sockets", sockets},     {"datagrams", datagrams}, {"paths", paths},
        {"children", children},   {"contested", contested}, {"printing", printing}};
    return RUN_CASES(cases);
}
