// The C++ interface: standard containers in the world's heap, and its locks.
#include <map>
#include <numeric>
#include <yasmin.hpp>

#include "sweep.h"

namespace {

constexpr long kElements = 1'300'000, kKeys = 70'000;

struct Containers {
    std::vector<long, yasmin::Allocator<long>> numbers;
    std::map<long, long, std::less<>, yasmin::Allocator<std::pair<const long, long>>> squares;
    yasmin::Mutex mutex;
};

Containers *own, *neighbours;

void push_back() {
    for (long i = 0; i < kElements; ++i) own->numbers.push_back(1);
}
void accumulate() {
    check(std::reduce(neighbours->numbers.begin(), neighbours->numbers.end()) == kElements, "a vector");
}
void insert() {
    for (long i = 0; i < kKeys; ++i) own->squares[i * 7919 % kKeys] = i * i;
}
void find() {
    for (long i = 0; i < kKeys; ++i) check(neighbours->squares.at(i * 7919 % kKeys) == i * i, "a map");
}
void lock(long) { const std::scoped_lock guard(own->mutex); }
void sum(long number) { check(yasmin::Group::world().reduce(number) == number * ranks, "a sum"); }
void destroy() { std::destroy_at(own); }

} // namespace

void sweep_cxx() {
    own = new (yasmin::Allocator<Containers>().allocate(1)) Containers;
    neighbours = yasmin::Group::world().all_gather(own)[(rank + 1) % ranks];
    time_once("c++:push_back", push_back, kElements);
    time_once("c++:sum_a_neighbours_vector/element", accumulate, kElements);
    time_once("c++:map_insert", insert, kKeys);
    time_once("c++:find_in_a_neighbours_map", find, kKeys);
    time_steps("c++:scoped_lock", lock);
    time_steps("c++:reduce", sum);
    time_once("c++:destroy_a_map/key", destroy, kKeys);
    sci_heap_free(own);
}
