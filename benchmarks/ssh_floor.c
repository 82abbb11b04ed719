// ssh_floor COMMAND HOST...: the least that running a command over ssh can cost.
// A bare libssh client for each test host, with no configuration, no agent and no output.
#include <libssh/libssh.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static const int on = 1;
static const char* command;

static void require(bool good, const char* host, const char* step) {
    if (good) return;
    fprintf(stderr, "ssh_floor: %s: %s failed\n", host, step);
    _Exit(1);
}

static void* run_on(void* host) {
    struct addrinfo* address;
    require(getaddrinfo(host, "22", &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &address) == 0, host,
            "lookup");
    const int fd = socket(address->ai_family, SOCK_STREAM, 0);
    require(connect(fd, address->ai_addr, address->ai_addrlen) == 0, host, "connect");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

    ssh_session session = ssh_new();
    ssh_options_set(session, SSH_OPTIONS_PROCESS_CONFIG, &(bool){false});
    ssh_options_set(session, SSH_OPTIONS_HOST, host);
    ssh_options_set(session, SSH_OPTIONS_FD, &fd);
    ssh_options_set(session, SSH_OPTIONS_KEY_EXCHANGE, "ecdh-sha2-nistp256");
    require(ssh_connect(session) == SSH_OK, host, "key exchange");
    require(ssh_session_is_known_server(session) == SSH_KNOWN_HOSTS_OK, host, "host key");

    char path[4096];
    snprintf(path, sizeof path, "%s/.ssh/id_ed25519", getenv("HOME"));
    ssh_key key;
    require(ssh_pki_import_privkey_file(path, NULL, NULL, NULL, &key) == SSH_OK, host, path);
    require(ssh_userauth_publickey(session, NULL, key) == SSH_AUTH_SUCCESS, host, "login");

    ssh_channel channel = ssh_channel_new(session);
    ssh_set_blocking(session, 0);
    while (ssh_channel_open_session(channel) == SSH_AGAIN) {
        setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
        const short writing = ssh_get_poll_flags(session) & SSH_WRITE_PENDING ? POLLOUT : 0;
        poll(&(struct pollfd){fd, POLLIN | writing, 0}, 1, -1);
    }
    ssh_set_blocking(session, 1);
    require(ssh_channel_request_exec(channel, command) == SSH_OK, host, "exec");
    require(ssh_channel_get_exit_status(channel) == 0, host, command);
    return NULL;
}

int main(int argc, char** argv) {
    command = argv[1];
    pthread_t threads[argc];
    for (int i = 2; i < argc; ++i) pthread_create(&threads[i], NULL, run_on, argv[i]);
    for (int i = 2; i < argc; ++i) pthread_join(threads[i], NULL);
    _Exit(0);
}
