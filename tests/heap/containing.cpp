// Containers on heaps. `growing` needs YASMIN_MEMORY=48M, and four hosts with a rank each.
#include <yasmin.hpp>

#include "../runtime/subject.h"

namespace {

using yasmin::Group;

template <class T>
T* made_by_first() {
    return Group::world().broadcast(rank == 0 ? yasmin::make<T>() : nullptr, 0);
}

template <class Work>
bool runs_out(const Work& work) {
    try {
        work();
        return false;
    } catch (const std::bad_alloc&) {
        return true;
    }
}

yasmin::string word_of(int number) {
    return yasmin::string(1 + number % 40, 'a') + std::to_string(number).c_str();
}

struct Catalogue {
    yasmin::Mutex mutex;
    yasmin::unordered_map<yasmin::string, yasmin::vector<yasmin::string>> lists;
    yasmin::map<int, yasmin::set<yasmin::string>> sets;
    yasmin::unordered_set<yasmin::wstring> wide;
    yasmin::deque<yasmin::list<int>> rows;
};

void nested() {
    auto* const catalogue = made_by_first<Catalogue>();
    {
        const std::scoped_lock guard(catalogue->mutex);
        for (int number = 0; number < 100; ++number) {
            catalogue->lists[word_of(number)].push_back(word_of(rank));
            catalogue->sets[number % 10].insert(word_of(rank));
            catalogue->wide.emplace(1 + number, L'w');
        }
        catalogue->rows.emplace_back(3, rank);
    }
    barrier();
    const std::size_t members = ranks;
    CHECK(catalogue->lists.size() == 100 && catalogue->lists.at(word_of(39)).size() == members);
    CHECK(catalogue->sets.at(9).size() == members && catalogue->sets.at(9).count(word_of(rank)) == 1);
    CHECK(catalogue->wide.size() == 100 && catalogue->rows.size() == members);
    CHECK(std::hash<yasmin::string>()("word") == std::hash<std::string>()("word"));
    barrier();
    if (rank == ranks - 1) yasmin::destroy(catalogue);
}

void objects() {
    struct Point {
        int x, y;
    };
    struct alignas(256) Counted {
        explicit Counted(int* counter) : alive(counter) { counter ? ++*alive : throw std::bad_alloc(); }
        ~Counted() { --*alive; }
        int* alive;
    };
    const Point* const point = yasmin::make<const Point>(1, 2);
    CHECK(point->y == 2 && sci_heap_get_home(point) == rank && *yasmin::make<int>() == 0);
    CHECK(yasmin::make<yasmin::vector<int>>(3, 7)->size() == 3);
    yasmin::destroy(point);
    int alive = 0;
    auto* const counted = yasmin::make_with<Counted>(yasmin::Allocator<char>(0), &alive);
    CHECK(alive == 1 && sci_heap_get_home(counted) == 0 &&
          reinterpret_cast<std::uintptr_t>(counted) % 256 == 0);
    yasmin::destroy(counted);
    yasmin::destroy<Counted>(nullptr);
    CHECK(alive == 0 && runs_out([] { yasmin::make<Counted>(nullptr); }));
}

void tied() {
    const Group world = Group::world();
    const yasmin::Heap heap(world, 0, SCI_RELEASE);
    const yasmin::Allocator<int> of_heap(heap), at_last(heap, ranks - 1), of_world;
    CHECK(of_heap == at_last && of_heap != of_world && yasmin::Allocator<char>(at_last) == of_heap);
    CHECK(of_world == yasmin::Allocator<int>(0) && at_last.home() == ranks - 1 && of_heap.home() < 0);

    // Each rank grows a vector, and uses an allocator, that the first has made.
    using Numbers = yasmin::vector<int>;
    Numbers* const numbers =
        world.broadcast(rank == 0 ? yasmin::make_with<Numbers>(of_heap, at_last) : nullptr, 0);
    for (int turn = 0; turn < ranks; ++turn, barrier()) {
        if (turn == rank) numbers->resize(2 * numbers->size() + 100, rank);
    }
    const auto distance =
        reinterpret_cast<const char*>(numbers->data()) - reinterpret_cast<const char*>(numbers);
    CHECK(numbers->back() == ranks - 1 && sci_heap_get_home(numbers->data()) == ranks - 1 && distance > 0);

    Numbers here(3, 1, of_heap), there(5, 2);
    here = there;
    CHECK(here.get_allocator() == of_heap && here.size() == 5);
    const int* const elements = here.data();
    std::swap(here, there);
    here.swap(there);
    there = std::move(here);
    CHECK(there.data() == elements && there.get_allocator() == of_heap);
    there = Numbers();
    here = Numbers();
    barrier();
}

void growing() {
    constexpr std::size_t kPerMiB = MIB / sizeof(long), kCount = 90 * kPerMiB;
    const auto fill = [](auto numbers) {
        while (numbers.size() < kCount) numbers.push_back(static_cast<long>(numbers.size()));
        for (std::size_t i = 0; i < kCount; i += 50'000) CHECK(numbers[i] == static_cast<long>(i));
    };
    if (rank != 0) return;
    fill(yasmin::deque<long>());
    const yasmin::vector<long> other(kPerMiB);
    fill(yasmin::vector<long>()); // which holds 64 MiB when it asks for 128, of the 191 that are left
    yasmin::vector<long> first, second, at_home(yasmin::Allocator<long>(1));
    CHECK(runs_out([&] { at_home.reserve(49 * kPerMiB); }));
    first.reserve(64 * kPerMiB);
    CHECK(runs_out([&] { second.reserve(128 * kPerMiB); }));
}

} // namespace

int main(int argc, char** argv) try {
    const yasmin::Session session;
    static const Case cases[] = {
        {"nested", nested}, {"objects", objects}, {"tied", tied}, {"growing", growing}};
    return RUN_CASES(cases);
} catch (const std::exception& error) {
    fail_check(__FILE__, __LINE__, error.what());
}
