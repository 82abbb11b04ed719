/* Checks sci_alltoall and sci_alltoallv, in the world and in a group of another order. */
#include "../runtime/subject.h"

enum { MOST_RANKS = 16 };

typedef size_t (*SizeOf)(int from, int to, size_t scale);

static size_t equal(int from, int to, size_t scale) { return (void)from, (void)to, scale; }
static size_t uneven(int from, int to, size_t scale) { return (size_t)((from * 5 + to * 3) % 4) * scale / 3; }
static size_t to_first(int from, int to, size_t scale) { return to == 0 ? scale + from : 0; }

static unsigned char byte_at(int from, int to, size_t index) { return (from * 31 + to * 7 + index) % 253; }

static void exchange(sci_group_p group, SizeOf size_of, size_t scale) {
    const int own = sci_get_rank(group), members = sci_get_groupsize(group);
    size_t sent[MOST_RANKS], received[MOST_RANKS], sent_in_all = 0, received_in_all = 0;
    for (int other = 0; other < members; ++other) {
        sent_in_all += sent[other] = size_of(own, other, scale);
        received_in_all += received[other] = size_of(other, own, scale);
    }
    unsigned char *send = malloc(sent_in_all + 1), *receive = malloc(received_in_all + 1), *next = send;
    for (int other = 0; other < members; ++other) {
        for (size_t i = 0; i < sent[other]; ++i) *next++ = byte_at(own, other, i);
    }
    memset(receive, 255, received_in_all + 1);
    MUST(size_of == equal ? sci_alltoall(group, send, receive, scale)
                          : sci_alltoallv(group, send, sent, receive, received));
    next = receive;
    for (int other = 0; other < members; ++other) {
        for (size_t i = 0; i < received[other]; ++i) CHECK(*next++ == byte_at(other, own, i));
    }
    CHECK(*next == 255);
    free(send);
    free(receive);
}

static void exchange_all(sci_group_p group) {
    const size_t scales[] = {0, 1, 8, 23, 200, 3000, 70001, MIB + 333};
    for (size_t i = 0; i < sizeof scales / sizeof *scales; ++i) {
        exchange(group, equal, scales[i]);
        exchange(group, uneven, scales[i]);
        exchange(group, to_first, scales[i]);
    }
}

static void world(void) { exchange_all(sci_world()); }

static void subgroups(void) {
    sci_group_p group;
    MUST(sci_group_split(sci_world(), rank == 1, rank % 2 * ranks - rank, &group));
    exchange_all(group);
    MUST(sci_group_free(group));
}

/* All members get the same error, and the group still works. */
static void errors(void) {
    if (ranks == 1) return;
    const sci_errors_t before = sci_set_errors(SCI_ERRORS_RETURN);
    char send[8 * MOST_RANKS] = "", receive[8 * MOST_RANKS];
    size_t sent[MOST_RANKS] = {0}, received[MOST_RANKS] = {0};
    if (rank == 0) sent[1] = 5;
    if (rank == 1) received[0] = 4;
    CHECK(sci_alltoallv(sci_world(), send, sent, receive, received) == SCI_ERR_MISMATCH);
    CHECK(strstr(sci_last_error(), "rank 0 sends 5 bytes to rank 1, which expects 4"));
    CHECK(sci_alltoall(sci_world(), send, receive, rank == 0 ? 8 : 4) == SCI_ERR_MISMATCH);
    CHECK(strstr(sci_last_error(), "sci_alltoall(bytes_each=8)"));
    CHECK(sci_alltoall(sci_world(), send, send + 1, 4) == SCI_ERR_ARGUMENT);
    CHECK(sci_alltoall(sci_world(), send, receive, -1) == SCI_ERR_ARGUMENT);
    CHECK(sci_alltoallv(sci_world(), send, NULL, receive, received) == SCI_ERR_ARGUMENT);
    sci_set_errors(before);
    exchange(sci_world(), uneven, 100);
}

int main(int argc, char** argv) {
    const struct Case cases[] = {{"world", world}, {"subgroups", subgroups}, {"errors", errors}};
    return RUN_CASES(cases);
}
