// Checks yasmin::post, Group::all_to_all and yasmin::Map.
#include <map>
#include <random>
#include <yasmin.hpp>

#include "../runtime/subject.h"

namespace {

const yasmin::Group& world() {
    static const yasmin::Group& group = *new yasmin::Group(yasmin::Group::world());
    return group;
}

long total;

void lambdas() {
    struct alignas(64) Wide {
        long value;
    } const wide{rank + 1};
    for (int to = 0; to < ranks; ++to) {
        yasmin::post(to, [] { ++total; });
        yasmin::post(to, [wide] {
            CHECK(reinterpret_cast<std::uintptr_t>(&wide) % alignof(Wide) == 0);
            yasmin::post(rank, [value = wide.value]() mutable { total += value *= 2; });
        });
    }
    world().barrier();
    CHECK(total == ranks + ranks * (ranks + 1));
}

void all_to_all() {
    std::vector<int> pairs;
    std::vector<std::vector<double>> lists(ranks);
    for (int to = 0; to < ranks; ++to) {
        pairs.insert(pairs.end(), {rank, to});
        lists[to].assign(to + 2 * rank, rank + 0.5);
    }
    pairs = world().all_to_all(pairs);
    lists = world().all_to_all(lists);
    for (std::size_t from = 0; from < lists.size(); ++from) {
        CHECK(pairs[2 * from] == static_cast<int>(from) && pairs[2 * from + 1] == rank);
        CHECK(lists[from] == std::vector<double>(rank + 2 * from, from + 0.5));
    }
}

/// All ranks draw the same operations and apply them to a std::map. Each key's are posted by one of them.
template <class Key>
void against_model(Key (*key_of)(unsigned)) {
    constexpr unsigned kKeys = 3000;
    std::mt19937 random(1);
    yasmin::Map<Key, long> map;
    std::map<Key, long> model;
    std::vector<Key> wanted;
    for (unsigned number = rank; number < kKeys; number += 1 + rank) wanted.push_back(key_of(number));
    for (int round = 0; round < 4; ++round) {
        for (int step = 0; step < 5000; ++step) {
            const unsigned number = random() % kKeys, operation = random() % 5;
            const long value = static_cast<long>(random() % 1000);
            const Key key = key_of(number);
            if (operation == 0) model.emplace(key, value);
            if (operation == 1) model[key] = value;
            if (operation == 2) model.erase(key);
            if (operation == 3 || (operation == 4 && model.count(key))) model[key] += value;
            if (static_cast<int>((number + round) % ranks) != rank) continue;
            if (operation == 0) map.insert(key, value);
            if (operation == 1) map.insert_or_assign(key, value);
            if (operation == 2) map.erase(key);
            if (operation == 3) map.update(key, [value](long& sum) { sum += value; });
            if (operation == 4) map.visit(key, [value](const Key&, long& sum) { sum += value; });
        }
        const std::vector<std::optional<long>> found = map.find(wanted);
        for (std::size_t i = 0; i < wanted.size(); ++i)
            CHECK(model.count(wanted[i]) ? found[i] == model[wanted[i]] : !found[i]);
        CHECK(map.size() == model.size());
        for (auto& [key, value] : map)
            CHECK(map.owner(key) == rank && model.at(key) == value && map.find_local(key) == &value);
        CHECK(static_cast<std::size_t>(std::distance(map.begin(), map.end())) == map.local_size());
        CHECK(map.local_size() > model.size() / ranks / 2);
    }
    map.clear();
    CHECK(map.size() == 0 && map.begin() == map.end());
}

void numbers() {
    against_model<std::uint64_t>([](unsigned number) { return std::uint64_t{number} << 40; });
}

void strings() {
    against_model<std::string>([](unsigned number) {
        return number == 0 ? "" : std::string(number % 700, 'x') + std::to_string(number);
    });
}

void lists() {
    yasmin::Map<int, std::vector<std::string>> map(10);
    map.insert(-1, {"one", std::string(100000, 'y')});
    map.update(7, [from = rank](auto& names) { names.push_back(std::to_string(from)); });
    const auto found = map.find({7, -1, 8});
    CHECK(found[0]->size() == static_cast<std::size_t>(ranks) &&
          found[1]->at(1) == std::string(100000, 'y') && !found[2]);
}

/// Follows the Collatz sequence from owner to owner.
struct Step {
    void operator()(yasmin::Map<long, int>& map, long number, int& visits) const {
        if (++visits == 1 && number > 1) map.update(number % 2 ? 3 * number + 1 : number / 2, Step());
    }
};

void recursion() {
    yasmin::Map<long, int> map;
    map.update(27, Step());
    CHECK(map.size() == 112);
}

/// A loop notices that keys have come, and a map that is gone takes nothing from its successor.
void lifetimes() {
    for (int round = 0; round < 3; ++round) {
        yasmin::Map<int, int> map;
        for (int key = 0; key < 100; ++key) map.insert(key, round);
        CHECK(map.size() == 100);
        auto entry = map.begin();
        for (int key = 100; key < 200; ++key) map.insert(key, round);
        world().barrier();
        try {
            ++entry;
            CHECK(false);
        } catch (const yasmin::Error& error) {
            CHECK(error.code() == SCI_ERR_STATE);
        }
        map.insert(1000 + rank, round);
    }
}

} // namespace

int main(int argc, char** argv) {
    const Case cases[] = {{"lambdas", lambdas},    {"all_to_all", all_to_all}, {"numbers", numbers},
                          {"strings", strings},    {"lists", lists},           {"recursion", recursion},
                          {"lifetimes", lifetimes}};
    return RUN_CASES(cases);
}
