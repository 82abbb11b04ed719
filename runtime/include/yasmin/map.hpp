// Part of yasmin.hpp: a distributed hash map on posted calls.
#ifndef YASMIN_MAP_HPP
#define YASMIN_MAP_HPP

#include <atomic>
#include <cstring>
#include <functional>
#include <optional>

#include "anchor.hpp"
#include "codec.hpp"
#include "group.hpp"
#include "hash_table.hpp"

namespace yasmin {
inline namespace v0 {

/// Each key has an owner among the world's ranks, which keeps its entry in private memory. Changes are posted
/// to the owner, and have all taken effect after the next barrier of the world. Any thread or posted function
/// may post them.
///
/// Keys, and the values that are inserted or found, travel: they are trivially copyable, or a std::string or
/// a std::vector of what travels. `Hash` must give the same in all ranks.
template <class Key, class Value, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
class Map {
    using Table = detail::HashTable<Key, Value, Hash, Equal>;

public:
    using key_type = Key;
    using mapped_type = Value;
    using value_type = typename Table::Entry;
    using iterator = typename Table::template Iterator<value_type>;
    using const_iterator = typename Table::template Iterator<const value_type>;

    /// Collective. `expected` keys, in all ranks together, fit before the map has to grow.
    explicit Map(std::size_t expected = 0) : table_(next_seed()), anchor_(this) {
        const Group world = Group::world();
        table_.reserve(expected / world.size() + expected / world.size() / 32);
        names_ = world.all_gather(anchor_.name());
    }
    Map(const Map&) = delete;
    Map& operator=(const Map&) = delete;

    int owner(const Key& key) const {
        return static_cast<int>((detail::scramble(Hash()(key)) >> 32) * names_.size() >> 32);
    }

    // Posted to the key's owner.

    /// Does nothing if the key is there already.
    void insert(const Key& key, const Value& value) { send(run_insert<false>, key, value); }
    void insert_or_assign(const Key& key, const Value& value) { send(run_insert<true>, key, value); }
    void erase(const Key& key) { send(run_erase, key); }

    /// Calls `function` on the key's value, which is made with Value() if there is none. It is posted as by
    /// yasmin::post, and takes (value), (key, value) or (map, key, value).
    template <class Function>
    void update(const Key& key, const Function& function) {
        detail::require_postable<Function>();
        send(run_visit<Function, true>, key, function);
    }
    /// The same, but only if the key is there.
    template <class Function>
    void visit(const Key& key, const Function& function) {
        detail::require_postable<Function>();
        send(run_visit<Function, false>, key, function);
    }

    // Collective over the world. Each starts with a barrier, and so sees all changes that were posted before.

    std::size_t size() const {
        const Group world = Group::world();
        world.barrier();
        return world.reduce<std::uint64_t>(table_.size());
    }
    void clear() {
        Group::world().barrier();
        table_.clear();
    }
    /// Looks up each rank's own list of keys.
    std::vector<std::optional<Value>> find(const std::vector<Key>& keys) const {
        const Group world = Group::world();
        world.barrier();
        std::vector<std::vector<char>> blocks(names_.size());
        for (const Key& key : keys) append(blocks[owner(key)], key);
        blocks = world.all_to_all(blocks);
        for (std::vector<char>& block : blocks) block = answer(block);
        blocks = world.all_to_all(blocks);

        std::vector<const char*> answers(blocks.size());
        for (std::size_t rank = 0; rank < blocks.size(); ++rank) answers[rank] = blocks[rank].data();
        std::vector<std::optional<Value>> values(keys.size());
        for (std::size_t i = 0; i < keys.size(); ++i) {
            const char*& next = answers[owner(keys[i])];
            if (detail::Codec<bool>::read(next)) values[i].emplace(detail::Codec<Value>::read(next));
        }
        return values;
    }

    // The entries that this rank owns, in no order. Posted calls may add, erase and move them whenever this
    // rank posts or is in a collective call; an iterator then throws.

    std::size_t local_size() const { return table_.size(); }
    /// Null unless this rank owns the key, and it is there.
    Value* find_local(const Key& key) { return value_of(table_.find(key)); }
    const Value* find_local(const Key& key) const { return value_of(table_.find(key)); }
    iterator begin() { return {table_, 0}; }
    iterator end() { return {table_, table_.capacity()}; }
    const_iterator begin() const { return {table_, 0}; }
    const_iterator end() const { return {table_, table_.capacity()}; }

private:
    static std::uint64_t next_seed() {
        static std::atomic<std::uint64_t> maps = 0;
        return detail::scramble(++maps + detail::scramble(sizeof(value_type)));
    }
    static Value* value_of(value_type* entry) { return entry ? &entry->second : nullptr; }

    template <class... More>
    void send(sci_post_fn function, const Key& key, const More&... more) {
        const int rank = owner(key);
        detail::post_encoded(rank, function, names_[rank], key, more...);
    }

    /// The start of every call. `map` is null if this rank has destroyed it.
    struct Call {
        explicit Call(const void* argument)
            : rest(static_cast<const char*>(argument)),
              map(static_cast<Map*>(detail::Anchor::find(detail::Codec<detail::Anchor::Name>::read(rest)))),
              key(detail::Codec<Key>::read(rest)) {
            if constexpr (detail::Codec<Key>::kHasFixedSize) prefetch(argument);
        }

        /// Makes the cache misses of a batch overlap.
        [[gnu::always_inline]] void prefetch(const void* argument) const {
            constexpr std::size_t kAhead = 16, kNameSize = sizeof(detail::Anchor::Name);
            const auto* later = static_cast<const char*>(sci_post_peek(argument, kAhead));
            if (!later || !map || std::memcmp(later, argument, kNameSize) != 0) return;
            later += kNameSize;
            map->table_.prefetch(detail::Codec<Key>::read(later));
        }

        const char* rest;
        Map* map;
        Key key;
    };

    template <bool kAssigns>
    static void run_insert(const void* argument, std::size_t) {
        Call call(argument);
        if (!call.map) return;
        Value value = detail::Codec<Value>::read(call.rest);
        if (value_type* entry = kAssigns ? call.map->table_.find(call.key) : nullptr) {
            entry->second = std::move(value);
        } else {
            call.map->table_.try_emplace(std::move(call.key), std::move(value));
        }
    }

    static void run_erase(const void* argument, std::size_t) {
        if (const Call call(argument); call.map) call.map->table_.erase(call.key);
    }

    template <class Function, bool kAdds>
    static void run_visit(const void* argument, std::size_t) {
        Call call(argument);
        if (!call.map)
            sci_abort_with(
                "Map: an update or a visit has arrived for a map that is destroyed; end its use with a "
                "barrier");
        value_type* entry = nullptr;
        if constexpr (kAdds) {
            entry = call.map->table_.try_emplace(std::move(call.key)).first;
        } else if (entry = call.map->table_.find(call.key); !entry) {
            return;
        }
        detail::Received<Function> function(call.rest);
        if constexpr (std::is_invocable_v<Function&, Value&>) {
            (*function)(entry->second);
        } else if constexpr (std::is_invocable_v<Function&, const Key&, Value&>) {
            (*function)(entry->first, entry->second);
        } else {
            (*function)(*call.map, entry->first, entry->second);
        }
    }

    template <class T>
    static void append(std::vector<char>& bytes, const T& value) {
        const std::size_t used = bytes.size();
        bytes.resize(used + detail::Codec<T>::size_of(value));
        char* end = bytes.data() + used;
        detail::Codec<T>::write(end, value);
    }

    std::vector<char> answer(const std::vector<char>& keys) const {
        std::vector<char> answers;
        for (const char* next = keys.data(); next != keys.data() + keys.size();) {
            const Value* value = find_local(detail::Codec<Key>::read(next));
            append(answers, value != nullptr);
            if (value) append(answers, *value);
        }
        return answers;
    }

    Table table_;
    detail::Anchor anchor_;
    std::vector<detail::Anchor::Name> names_; // of the map, in each rank
};

} // namespace v0
} // namespace yasmin

#endif
