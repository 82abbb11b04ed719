/* Passes the frames of two interfaces to each other after a delay, for kernels without netem too. Needs root.
 * It prints a line when it is ready, and ends with its input.
 *
 *     delay_line MICROSECONDS INTERFACE INTERFACE */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "measure.h"

enum { FRAMES = 512, LONGEST_FRAME = 66000, BUFFER = 32 << 20 };

static struct Frame {
    double due;
    int to;
    size_t size;
    char bytes[LONGEST_FRAME];
} frames[FRAMES];
static size_t taken, passed;

static void set_option(int socket, int level, int option, int value) {
    if (setsockopt(socket, level, option, &value, sizeof value) < 0) err(1, "setsockopt");
}

static int open_interface(const char* name) {
    const int fd = socket(AF_PACKET, SOCK_RAW, 0);
    set_option(fd, SOL_PACKET, PACKET_VNET_HDR, 1); /* frames stay unsegmented, and need no checksum */
    set_option(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1);
    set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, BUFFER);
    set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, BUFFER);
    const struct sockaddr_ll address = {AF_PACKET, htons(ETH_P_ALL), (int)if_nametoindex(name)};
    if (!address.sll_ifindex || bind(fd, (const struct sockaddr*)&address, sizeof address) < 0)
        err(1, "%s", name);
    return fd;
}

static void take(int from, int to, double delay) {
    for (; taken - passed < FRAMES; ++taken) {
        struct Frame* frame = &frames[taken % FRAMES];
        const ssize_t size = recv(from, frame->bytes, sizeof frame->bytes, MSG_DONTWAIT);
        if (size < 0) return;
        frame->due = now() + delay;
        frame->to = to;
        frame->size = size;
    }
}

/* Returns the nanoseconds until the next frame is due. */
static long pass_on(void) {
    for (; passed < taken; ++passed) {
        const struct Frame* frame = &frames[passed % FRAMES];
        const double early = frame->due - now();
        if (early > 0) return (long)(early * 1e3);
        if (send(frame->to, frame->bytes, frame->size, 0) < 0) warn("send");
    }
    return 999999999;
}

int main(int argc, char** argv) {
    if (argc != 4) errx(2, "usage: delay_line MICROSECONDS INTERFACE INTERFACE");
    const double delay = strtod(argv[1], NULL);
    struct pollfd watched[] = {
        {open_interface(argv[2]), POLLIN}, {open_interface(argv[3]), POLLIN}, {0, POLLIN}};
    prctl(PR_SET_TIMERSLACK, 1);
    puts("ready");
    fflush(stdout);
    while (!watched[2].revents) {
        ppoll(watched, 3, &(struct timespec){0, pass_on()}, NULL);
        for (int i = 0; i < 2; ++i) take(watched[i].fd, watched[1 - i].fd, delay);
    }
}
