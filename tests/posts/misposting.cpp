// misposting CASE: makes one mistake with posted calls, which must end the job with a message.
#include <map>
#include <yasmin.hpp>

#include "../runtime/subject.h"

namespace {

template <class Function>
void run_in_last_rank(const Function& function) {
    if (rank == 0) yasmin::post(ranks - 1, function);
}

void do_nothing(const void*, std::size_t) {}

sci_mutex_t* shared_mutex() { return static_cast<sci_mutex_t*>(shared(PAGE, SCI_COHERENT)); }

/// The last rank waits for a lock whose holder waits for room in that rank.
void full() {
    sci_mutex_t* mutex = shared_mutex();
    if (rank == 0) sci_mutex_lock(mutex);
    barrier();
    if (rank == ranks - 1) sci_mutex_lock(mutex);
    for (int i = 0; rank == 0 && i < 10'000'000; ++i) sci_post(ranks - 1, do_nothing, nullptr, 0);
}

/// Calls that have arrived and cannot run hide no deadlock.
void relocks() {
    sci_mutex_t* mutex = shared_mutex();
    for (int i = 0; i < 2 && rank == ranks - 1; ++i) sci_mutex_lock(mutex);
    for (int to = 0; to < ranks; ++to) sci_post(to, do_nothing, nullptr, 0);
}

void destroyed() {
    yasmin::Map<int, int> map;
    for (int key = 0; rank == 0 && key < 100; ++key) map.update(key, [](int& value) { ++value; });
}

const std::map<std::string, void (*)()> kCases = {
    {"barrier", [] { run_in_last_rank([] { sci_barrier(sci_world()); }); }},
    {"finalize", [] { run_in_last_rank([] { sci_finalize(); }); }},
    {"lock", [] { run_in_last_rank([mutex = shared_mutex()] { sci_mutex_lock(mutex); }); }},
    {"throws", [] { run_in_last_rank([] { throw std::runtime_error("out of ideas"); }); }},
    {"rank", [] { sci_post(ranks, do_nothing, nullptr, 0); }},
    {"no_function", [] { sci_post(0, nullptr, nullptr, 0); }},
    {"data", [] { sci_post(0, reinterpret_cast<sci_post_fn>(&rank), nullptr, 0); }},
    {"no_argument", [] { sci_post(0, do_nothing, "1234567", 8), sci_post(0, do_nothing, nullptr, 8); }},
    {"size", [] { sci_post(0, do_nothing, "", -1); }},
    {"harmless", [] { run_in_last_rank([] {}); }},
    {"full", full},
    {"relocks", relocks},
    {"destroyed", destroyed},
};

} // namespace

int main(int argc, char** argv) {
    join_job(&argc, &argv);
    kCases.at(argv[1])();
    barrier();
    return sci_finalize();
}
