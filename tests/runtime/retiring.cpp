// retiring CASE...: the destructors of yasmin.hpp wait for nobody, and still give everything back.
// It needs at least three ranks, and YASMIN_MEMORY=64M.
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <map>
#include <optional>
#include <yasmin.hpp>

#include "subject.h"

namespace {

using yasmin::Group;
using yasmin::Segment;

constexpr int kKinds[] = {SCI_COHERENT, SCI_RELEASE, SCI_EXPLICIT};
/// Over half of a host's budget.
constexpr std::size_t kMuch = 40 * MIB;

bool is_last() { return rank == ranks - 1; }

/// All of it at the group's first member.
Segment<char> much(const Group& group, int kind = SCI_COHERENT) {
    std::vector<std::size_t> sizes(group.size());
    sizes[0] = kMuch;
    return Segment<char>::with_parts(group, sizes, kind);
}

bool fits(const Group& group) try {
    much(group);
    return true;
} catch (const yasmin::Error& error) {
    CHECK(error.code() == SCI_ERR_NO_MEMORY);
    return false;
}

/// Only the last rank still has the objects, and uses the others' parts of them.
void slower() {
    struct Record {
        yasmin::Mutex mutex;
        yasmin::ConditionVariable changed;
        std::uint64_t value;
        char padding[2 * PAGE];
    };
    for (const int kind : kKinds) {
        std::optional group = Group::world().split(0);
        std::optional<Segment<Record>> records(std::in_place, *group, ranks, kind);
        std::optional<yasmin::Heap> heap(std::in_place, *group, 0, kind);
        std::optional<yasmin::Counter> counter(*group);
        if (kind == SCI_EXPLICIT) {
            records->own_part()[0].value = 1;
        } else {
            (*records)[(rank + 1) % ranks].value = 1; // so that it is not at its home
        }
        counter->next();
        if (!is_last()) group.reset(), records.reset(), heap.reset(), counter.reset();
        barrier();
        if (!is_last()) continue;
        CHECK(counter->next() == ranks);
        for (int home = 0; home < ranks; ++home) {
            Record& record = (*records)[home];
            const std::scoped_lock guard(record.mutex);
            record.changed.notify_all();
            CHECK(sci_atomic_add64(&record.value, 1) == 1 && sci_atomic_load64(&record.value) == 2);
            void* block = heap->allocate(home, MIB);
            sci_atomic_swap64(block, 7);
            CHECK(sci_atomic_load64(block) == 7);
            sci_heap_free(block);
        }
    }
}

void budget() {
    const Group world = Group::world();
    for (const int kind : kKinds) {
        std::optional kept = much(world, kind);
        if (!is_last()) kept.reset();
        CHECK(!fits(world));
        kept.reset();
        CHECK(fits(world) && fits(world));

        std::optional<yasmin::Heap> heap(std::in_place, world, 0, kind);
        if (rank == 0) heap.reset();
        barrier();
        if (is_last()) heap->allocate(0, kMuch);
        CHECK(!fits(world));
        heap.reset();
        CHECK(fits(world));
    }
}

/// Nothing puts rank 0's need for the memory after the last rank's destructor.
void unordered() {
    const Group world = Group::world(), alone = world.split(rank);
    const auto retire_late = [&] {
        const Segment<char> segment = much(world);
        if (is_last()) usleep(50'000);
    };
    retire_late();
    CHECK(rank != 0 || fits(alone));
    retire_late();
    void* block = rank == 0 ? sci_heap_malloc(0, kMuch) : nullptr;
    CHECK(rank != 0 || block);
    sci_heap_free(block);
}

void caught() {
    for (int round = 0; round < 3; ++round) {
        try {
            const Segment<char> segment = much(Group::world());
            if (rank == round) throw std::runtime_error("caught");
        } catch (const std::runtime_error& error) {
            CHECK(error.what() == std::string("caught"));
        }
    }
}

std::size_t mappings() {
    std::ifstream maps("/proc/self/maps");
    std::size_t count = 0;
    for (std::string line; std::getline(maps, line);) count += line.find("memfd:") != line.npos;
    return count;
}

/// Each rank has its own order.
void loop() {
    const Group world = Group::world();
    const void* const first = Segment<char>(world, 1).data();
    const std::size_t before = mappings();
    for (int round = 0; round < 30; ++round) {
        std::optional group = world.split(0);
        std::optional<Segment<char>> segment(std::in_place, *group, MIB, kKinds[round % 3]);
        std::optional<yasmin::Heap> heap(std::in_place, *group, 0, kKinds[round % 3]);
        std::optional<yasmin::Counter> counter(*group);
        for (int step = rank + round; step < rank + round + 4; ++step) {
            if (step % 4 == 0) group.reset();
            if (step % 4 == 1) segment.reset();
            if (step % 4 == 2) heap.reset();
            if (step % 4 == 3) counter.reset();
        }
    }
    CHECK(Segment<char>(world, 1).data() == first);
    CHECK(mappings() == before);
}

/// A rank that still maps an explicit segment keeps none of its pages.
void pages() {
    std::optional<Segment<char>> segment = much(Group::world(), SCI_EXPLICIT);
    char* const data = segment->data();
    if (rank == 0) data[0] = 1;
    if (!is_last()) segment.reset();
    barrier();
    segment.reset();
    barrier();
    unsigned char present = 0;
    CHECK(mincore(data, PAGE, &present) < 0 || !present);
}

/// Rank 0 returns 2, while the others wait in a call or for a flag.
int fail_early(bool on_flag) {
    const Group group = Group::world().split(0);
    const Segment<std::atomic<int>> flags(group, 1);
    const yasmin::Heap heap(group);
    const yasmin::Counter counter(group);
    if (rank == 0) return 2;
    while (on_flag && !flags[0]) usleep(1000);
    group.barrier();
    return 0;
}

struct Outliving {
    std::map<int, int, std::less<>, yasmin::Allocator<std::pair<const int, int>>> numbers;
    ~Outliving() {
        if (!numbers.empty()) std::printf("%d at exit\n", numbers.begin()->second);
    }
} outliving;

void outlives() { outliving.numbers.emplace(1, 42); }

const std::map<std::string_view, void (*)()> cases{
    {"slower", slower}, {"budget", budget}, {"unordered", unordered}, {"caught", caught},
    {"loop", loop},     {"pages", pages},   {"outlives", outlives}};

int finalize_and_fail() {
    MUST(sci_finalize());
    return rank == 0 ? 2 : (usleep(300'000), std::puts("saved"), 0);
}

int finalize_after_session() {
    {
        const yasmin::Session session;
        rank = Group::world().rank();
        const yasmin::set<int> numbers{rank};
    }
    return finalize_and_fail();
}

} // namespace

// Each case has a Session of its own.
int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape)
    for (const std::string_view name : std::span(argv + 1, argc - 1)) {
        if (name == "finalizes-later") return finalize_after_session();
        const yasmin::Session session;
        rank = Group::world().rank();
        ranks = Group::world().size();
        if (name.starts_with("fails")) return fail_early(name == "fails-flag");
        if (name == "finalizes") {
            const Segment<char> segment(Group::world(), 1);
            return finalize_and_fail();
        }
        cases.at(name)();
    }
}
