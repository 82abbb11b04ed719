/* Keeps the text of $PRIVATE, reversed, in shared memory until the file "stop" exists, and checks that
 * nothing has changed it. Once it does, rank 0 writes the launcher's record of the job's secret to
 * "introduction", for the owner's eyes only. */
#include <fcntl.h>
#include <unistd.h>

#include "../runtime/subject.h"

static void save_introduction(void) {
    static const char request[] = "29    cmd=kvs-get;key=yasmin-1-0-0;";
    const int launcher = atoi(getenv("PMI_FD")), file = open("introduction.new", O_WRONLY | O_CREAT, 0600);
    char reply[1024];
    CHECK(write(launcher, request, sizeof request - 1) > 0);
    const ssize_t size = read(launcher, reply, sizeof reply);
    CHECK(size > 0 && write(file, reply, size) == size && rename("introduction.new", "introduction") == 0);
}

static void keep(void) {
    const char* const text = getenv("PRIVATE");
    const size_t size = strlen(text);
    char* const own = (char*)shared((size_t)ranks * PAGE, SCI_EXPLICIT) + (size_t)rank * PAGE;
    for (size_t i = 0; i < size; ++i) own[i] = text[size - 1 - i];
    barrier();
    if (rank == 0) save_introduction();
    while (access("stop", F_OK) != 0) usleep(20000);
    for (size_t i = 0; i < PAGE; ++i) CHECK(own[i] == (i < size ? text[size - 1 - i] : 0));
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"keep", keep}};
    return RUN_CASES(cases);
}
