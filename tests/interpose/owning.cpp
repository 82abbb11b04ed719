// yasmin.hpp, for at least two ranks.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <shared_mutex>
#include <yasmin.hpp>

#define CHECK(condition) \
    ((condition) ? void() : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::exit(1)))

namespace {

using namespace std::chrono_literals;
using yasmin::Group;
using yasmin::Segment;

template <class Call>
int code_of(const Call& call) {
    try {
        call();
        return SCI_OK;
    } catch (const yasmin::Error& error) {
        return error.code();
    }
}

void segments(const Group& world) {
    Segment<double> numbers(world, 10000);
    const auto own = numbers.own_part();
    std::iota(own.begin(), own.end(), own.data() - numbers.data());
    world.barrier();
    const yasmin::Span<double> all = numbers.span();
    CHECK(std::accumulate(all.begin(), all.end(), 0.0) == 9999 * 5000.0 &&
          numbers.home(9999) == world.size() - 1);
    const Segment<double> moved = std::move(numbers);
    CHECK(moved.size() == 10000 && moved[7] == 7);

    std::vector<std::size_t> counts(world.size());
    counts[1] = 5;
    const auto uneven = Segment<int>::with_parts(world, counts);
    CHECK(uneven.size() == 5 && uneven.part(0).empty() && uneven.part(1).size() == 5);
    const auto cut = Segment<double>::aligned(world, 10000);
    CHECK(cut.size() == 10000 && cut.part(0).size() % 512 == 0 && cut.home(9999) == world.size() - 1);
    for (double& own_element : cut.own_part()) own_element = 1;
    world.barrier();
    yasmin::prefetch(cut);
    yasmin::prefetch(cut.own_part(), true);
    yasmin::prefetch(cut.data() + 1, SIZE_MAX);
    CHECK(std::accumulate(cut.begin(), cut.end(), 0.0) == 10000);
    const auto dealt = Segment<int>::cyclic(world, 100, 3);
    CHECK(dealt.size() == 300 && dealt.home(3) == 1 && dealt.home(3 * world.size()) == 0);

    CHECK(code_of([&] { Segment<int>(world, SIZE_MAX / 2); }) == SCI_ERR_NO_MEMORY);
    CHECK(code_of([&] { Segment<int>(world, world.rank()); }) == SCI_ERR_MISMATCH);
    CHECK(code_of([&] { Segment<int>::with_parts(world, {1}); }) == SCI_ERR_ARGUMENT);
}

void groups(const Group& world) {
    const Group pair = world.select({1, 0});
    CHECK(static_cast<bool>(pair) == (world.rank() < 2));
    if (pair) {
        CHECK(pair.all_gather(world.rank()) == (std::vector{1, 0}) && pair.reduce(0.25F) == 0.5F);
        const yasmin::Heap heap(pair);
        CHECK(reinterpret_cast<std::uintptr_t>(heap.allocate(1, 10, 256)) % 256 == 0);
    }
    CHECK(world.split(world.rank()).size() == 1 && world.split_type(SCI_SPLIT_SHARED));
    CHECK(world.reduce(-world.rank(), SCI_MIN) == 1 - world.size() && world.broadcast(world.rank(), 1) == 1);

    yasmin::Counter counter(world);
    long sum = 0;
    for (long index; (index = counter.next()) < 100;) sum += index;
    CHECK(world.reduce(sum) == 4950);
}

template <class Real>
void complex_reductions(const Group& world) {
    using Complex = std::complex<Real>;
    CHECK(world.reduce(Complex(1, -2)) == Complex(1, -2) * Real(world.size()));
    CHECK(world.reduce(world.rank() < 2 ? Complex(0, 1) : Complex(1), SCI_PRODUCT) == Complex(-1));
    CHECK(code_of([&] { (void)world.reduce(Complex(), SCI_MAX); }) == SCI_ERR_ARGUMENT);
}

void reductions(const Group& world) {
    const int rank = world.rank(), size = world.size();
    for (const sci_op_t any : {SCI_SUM, SCI_MAX, SCI_OR})
        CHECK(world.reduce(rank < 2, any) && !world.reduce(false, any));
    for (const sci_op_t all : {SCI_PRODUCT, SCI_MIN, SCI_AND})
        CHECK(world.reduce(true, all) && !world.reduce(rank != 1, all));
    CHECK(world.reduce(rank < 1, SCI_XOR) && !world.reduce(rank < 2, SCI_XOR));
    CHECK(world.all_gather(rank == 1)[1] && !world.all_gather(rank == 1)[0]);

    CHECK(world.reduce<std::int8_t>(-rank, SCI_MIN) == 1 - size);
    CHECK(world.reduce<std::uint8_t>(200) == 200 * size % 256);
    CHECK(world.reduce<std::int16_t>(-300) == -300 * size);
    CHECK(world.reduce<std::uint16_t>(rank ? 60000 : 1, SCI_MAX) == 60000);
    CHECK(world.reduce(0.5L) == 0.5L * size);
    complex_reductions<float>(world);
    complex_reductions<double>(world);
    complex_reductions<long double>(world);

    std::vector<std::complex<long double>> many(5001, {1, 2});
    world.reduce(many.data(), many.data(), many.size());
    CHECK(many == decltype(many)(5001, {1.0L * size, 2.0L * size}));
}

void locks_and_containers(const Group& world) {
    using List = std::vector<int, yasmin::Allocator<int>>;
    struct State {
        yasmin::Mutex one, other;
        yasmin::SharedMutex shared;
        yasmin::ConditionVariable changed;
        int turn;
        List* list;
    };
    const Segment<State> segment(world, 1);
    State& state = segment[0];
    if (world.rank() == 0) state.list = new (yasmin::Allocator<List>(1).allocate(1)) List;
    world.barrier();
    for (int round = 0; round < 50; ++round) {
        const std::scoped_lock both(round % 2 ? state.one : state.other, round % 2 ? state.other : state.one);
        state.list->push_back(1);
    }
    {
        std::unique_lock guard(state.one);
        CHECK(!state.changed.wait_for(guard, 1ms, [] { return false; }));
        state.changed.wait(guard, [&] { return state.turn == world.rank(); });
        ++state.turn;
        state.changed.notify_all();
    }
    const std::shared_lock reading(state.shared);
    world.barrier();
    CHECK(std::accumulate(state.list->begin(), state.list->end(), 0) == 50 * world.size());
    CHECK(!std::unique_lock(state.shared, 1ms) &&
          !state.shared.try_lock_until(std::chrono::system_clock::now()));
}

} // namespace

// With an argument, rank 1 throws while the others wait.
int main(int argc, char**) try {
    const yasmin::Session session;
    const Group world = Group::world();
    const Segment<char> outstanding(world, 1);
    if (argc > 1 && world.rank() == 1) throw std::logic_error("thrown");
    segments(world);
    groups(world);
    reductions(world);
    locks_and_containers(world);
} catch (const std::exception& error) {
    std::puts(error.what());
    return 3;
}
