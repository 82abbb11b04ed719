/* Condition variables: a pool of fewer buffers than threads, which signals, and turns that pass from thread
 * to thread by broadcast. A lost wake-up hangs the job. */
#include "job.h"

enum { BUFFERS = 2, BUFFER_SIZE = 500 };

static struct Monitor {
    sci_mutex_t mutex;
    sci_cond_t buffer_returned, turn_passed;
} * monitor;

struct State {
    uint64_t turn, in_use[BUFFERS], uses[BUFFERS];
};

static struct State* shared_state; /* under the mutex */
static char* buffers;              /* each belongs to the thread that has taken it */
static int state_kind, buffer_kind;
static _Atomic uint64_t own_uses[BUFFERS];

static void create(void) {
    monitor = new_segment(sizeof *monitor, any_kind(&common));
    state_kind = any_kind(&common);
    shared_state = new_segment(sizeof *shared_state, state_kind);
    buffer_kind = any_kind(&common);
    buffers = new_segment(BUFFERS * BUFFER_SIZE, buffer_kind);
    memset(own_uses, 0, sizeof own_uses);
}

static struct State read_state(Random* random) {
    struct State state;
    copy(random, state_kind, &state, shared_state, sizeof state);
    return state;
}

static struct State enter(Random* random) {
    MUST(sci_mutex_lock(&monitor->mutex));
    return read_state(random);
}

static struct State wait_on(Random* random, sci_cond_t* condition) {
    if (one_in(random, 2)) {
        MUST(sci_cond_wait(condition, &monitor->mutex));
    } else {
        const double start = now(), seconds = any_timeout(random);
        const int result = sci_cond_timedwait(condition, &monitor->mutex, seconds);
        CHECK(result == SCI_OK || (result == SCI_ERR_TIMEOUT && now() - start >= seconds));
    }
    return read_state(random);
}

/* Wakes others before or after unlocking, as both are allowed. */
static void leave(Random* random, const struct State* state, int (*wake)(sci_cond_t*),
                  sci_cond_t* condition) {
    copy(random, state_kind, shared_state, state, sizeof *state);
    const bool early = one_in(random, 2);
    if (wake && early) MUST(wake(condition));
    MUST(sci_mutex_unlock(&monitor->mutex));
    if (wake && !early) MUST(wake(condition));
}

static int free_buffer(const struct State* state) {
    for (int i = 0; i < BUFFERS; ++i)
        if (!state->in_use[i]) return i;
    return -1;
}

static uint64_t key_of(int buffer, uint64_t uses) { return uses == 0 ? ZEROES : hash(buffer, uses); }

static void use_buffer(struct Thread* thread) {
    Random* random = &thread->random;
    struct State state = enter(random);
    while (free_buffer(&state) < 0) state = wait_on(random, &monitor->buffer_returned);
    const int taken = free_buffer(&state);
    const uint64_t uses = state.uses[taken];
    state.in_use[taken] = 1 + thread->number;
    leave(random, &state, NULL, NULL);

    char* buffer = buffers + taken * BUFFER_SIZE;
    EXPECT_PATTERN(random, buffer_kind, buffer, BUFFER_SIZE, key_of(taken, uses), 0);
    store_pattern(random, buffer_kind, buffer, BUFFER_SIZE, key_of(taken, uses + 1), 0);
    ++own_uses[taken];

    state = enter(random);
    EXPECT(state.in_use[taken], 1 + thread->number);
    EXPECT(state.uses[taken], uses);
    state.in_use[taken] = 0;
    ++state.uses[taken];
    leave(random, &state, sci_cond_signal, &monitor->buffer_returned);
}

static void take_turn(struct Thread* thread) {
    Random* random = &thread->random;
    const uint64_t first = (uint64_t)(round_number - 1) * threads;
    const uint64_t own = first + (thread->number + hash(round_number, 0) % threads) % threads;
    struct State state = enter(random);
    while (state.turn != own) {
        CHECK(first <= state.turn && state.turn < own);
        state = wait_on(random, &monitor->turn_passed);
    }
    ++state.turn;
    leave(random, &state, sci_cond_broadcast, &monitor->turn_passed);
}

static void check(void) {
    Random random = {hash(rank, 0)};
    sum_over_ranks(own_uses, BUFFERS);
    const struct State state = read_state(&random);
    EXPECT(state.turn, (uint64_t)(round_number - 1) * threads);
    for (int i = 0; i < BUFFERS; ++i) {
        EXPECT(state.in_use[i], 0);
        EXPECT(state.uses[i], own_uses[i]);
    }
}

const struct Workload conditions = {"conditions", create, .step = use_buffer, .once = take_turn,
                                    .check = check};
