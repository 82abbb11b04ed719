// A rank, with one child, that notes every signal in the file "got". It runs until the file "finish" exists.
//
// SIGTERM and SIGUSR2 tell it to save: rank 0 exits with 3 at once, and the others with 5 when they finish.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(void) {
    const char* rank = getenv("SLURM_PROCID");
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    const int is_child = fork() == 0;
    if (is_child) prctl(PR_SET_PDEATHSIG, SIGKILL);
    dprintf(open("pids", O_WRONLY | O_APPEND | O_CREAT, 0666), "%d\n", getpid());

    const int got = open("got", O_WRONLY | O_APPEND | O_CREAT, 0666);
    int saving = 0;
    while (access("finish", F_OK) != 0) {
        const int signal = sigtimedwait(&all, NULL, &(struct timespec){.tv_nsec = 200000000});
        if (signal < 0 || signal == SIGCONT || signal == SIGCHLD) continue;
        const int saves = signal == SIGTERM || signal == SIGUSR2;
        if (is_child && saves) continue; // that of rank 0 may not live to note it
        dprintf(got, "%s%s:%d\n", is_child ? "child" : "rank", rank, signal);
        saving |= saves;
        if (saving && strcmp(rank, "0") == 0) return 3;
    }
    if (is_child || !saving) return 0;
    dprintf(got, "rank%s:saved\n", rank);
    printf("rank%s:printed\n", rank);
    return 5;
}
