// Part of yasmin.hpp: the part of a Map that one rank owns.
#ifndef YASMIN_HASH_TABLE_HPP
#define YASMIN_HASH_TABLE_HPP

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
#include <tuple>
#include <utility>

#include "error.hpp"

namespace yasmin {
inline namespace v0 {
namespace detail {

/// Spreads a hash over all bits, since std::hash of a number is that number.
constexpr std::uint64_t scramble(std::uint64_t hash) {
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) * 0xd6e8feb86659fd93U;
}

/// Uninitialised memory. Much of it asks for huge pages, as random accesses would else mostly miss the TLB.
class TableMemory {
public:
    TableMemory() = default;
    TableMemory(std::size_t size, std::size_t alignment) {
        constexpr std::size_t kHugePage = 2 << 20;
        const bool is_large = size >= kHugePage;
        const std::align_val_t aligned{is_large ? kHugePage : std::max(alignment, alignof(std::max_align_t))};
        bytes_ = {::operator new(size, aligned), Free{aligned}};
#ifdef MADV_HUGEPAGE
        if (is_large) madvise(bytes_.get(), size, MADV_HUGEPAGE);
#endif
    }
    void* get() const { return bytes_.get(); }

private:
    struct Free {
        std::align_val_t alignment;
        void operator()(void* bytes) const { ::operator delete(bytes, alignment); }
    };
    std::unique_ptr<void, Free> bytes_{nullptr, Free{}};
};

/// A hash table in private memory, with linear probing and backward-shift deletion. Each slot has a tag of
/// one byte, which is 0 if it is empty and else holds more bits of the hash.
template <class Key, class Value, class Hash, class Equal>
class HashTable {
public:
    using Entry = std::pair<const Key, Value>;

    template <class Visited>
    class Iterator {
    public:
        using iterator_category = std::forward_iterator_tag;
        using value_type = Entry;
        using difference_type = std::ptrdiff_t;
        using pointer = Visited*;
        using reference = Visited&;

        Iterator() = default;
        Iterator(const HashTable& table, std::size_t slot)
            : table_(&table), slot_(slot), changes_(table.changes_) {
            skip_empty();
        }
        Visited& operator*() const { return check(), table_->entries_[slot_]; }
        Visited* operator->() const { return &**this; }
        Iterator& operator++() { return check(), ++slot_, skip_empty(), *this; }
        Iterator operator++(int) { return std::exchange(*this, std::next(*this)); }
        bool operator==(const Iterator& other) const { return slot_ == other.slot_; }
        bool operator!=(const Iterator& other) const { return slot_ != other.slot_; }

    private:
        void skip_empty() {
            while (slot_ < table_->capacity_ && table_->tags_[slot_] == 0) ++slot_;
        }
        void check() const {
            if (changes_ == table_->changes_) return;
            throw Error(
                SCI_ERR_STATE,
                "Map: a posted call has added or erased a key during a loop over the map; post to another "
                "map, or copy the entries first");
        }

        const HashTable* table_ = nullptr;
        std::size_t slot_ = 0, changes_ = 0;
    };

    /// Tables that are filled from each other need different seeds, or the keys would come in clusters.
    explicit HashTable(std::uint64_t seed) : seed_(seed) { rehash(kSmallest); }
    HashTable(const HashTable&) = delete;
    HashTable& operator=(const HashTable&) = delete;
    ~HashTable() { destroy_entries(); }

    std::size_t size() const { return size_; }
    std::size_t capacity() const { return capacity_; }

    /// GCC drops a call that does nothing but prefetch, unless it is inlined first.
    [[gnu::always_inline]] void prefetch(const Key& key) const {
        const std::size_t slot = hash_of(key) >> shift_;
        __builtin_prefetch(&tags_[slot]);
        __builtin_prefetch(&entries_[slot]);
    }

    Entry* find(const Key& key) const {
        const std::size_t slot = slot_for(key, hash_of(key));
        return tags_[slot] ? &entries_[slot] : nullptr;
    }

    /// The key's entry. Only a new one is made from the arguments, and then the flag is true.
    template <class... Arguments>
    std::pair<Entry*, bool> try_emplace(Key&& key, Arguments&&... arguments) {
        const std::uint64_t hash = hash_of(key);
        std::size_t slot = slot_for(key, hash);
        if (tags_[slot]) return {&entries_[slot], false};
        if (size_ == most_in(capacity_)) {
            rehash(2 * capacity_);
            slot = slot_for(key, hash);
        }
        new (&entries_[slot]) Entry(std::piecewise_construct, std::forward_as_tuple(std::move(key)),
                                    std::forward_as_tuple(std::forward<Arguments>(arguments)...));
        tags_[slot] = tag_of(hash);
        ++size_, ++changes_;
        return {&entries_[slot], true};
    }

    void erase(const Key& key) {
        std::size_t gap = slot_for(key, hash_of(key));
        if (!tags_[gap]) return;
        entries_[gap].~Entry();
        for (std::size_t slot = after(gap); tags_[slot]; slot = after(slot)) {
            const std::size_t first = hash_of(entries_[slot].first) >> shift_, mask = capacity_ - 1;
            if (((slot - first) & mask) < ((slot - gap) & mask)) continue;
            relocate(entries_[slot], tags_[slot], std::exchange(gap, slot));
        }
        tags_[gap] = 0;
        --size_, ++changes_;
    }

    /// Keeps the memory.
    void clear() {
        destroy_entries();
        std::memset(tags_, 0, capacity_);
        size_ = 0, ++changes_;
    }

    void reserve(std::size_t count) {
        if (count > SIZE_MAX / 4 / (sizeof(Entry) + 1)) throw std::bad_alloc();
        std::size_t capacity = capacity_;
        while (most_in(capacity) < count) capacity *= 2;
        if (capacity > capacity_) rehash(capacity);
    }

private:
    static constexpr std::size_t kSmallest = 16;

    static std::size_t most_in(std::size_t capacity) { return capacity / 4 * 3; }
    static unsigned char tag_of(std::uint64_t hash) { return static_cast<unsigned char>(hash >> 16 | 1); }
    std::uint64_t hash_of(const Key& key) const { return scramble(Hash()(key) + seed_); }
    std::size_t after(std::size_t slot) const { return (slot + 1) & (capacity_ - 1); }

    /// That of the key, or else the empty one where it belongs.
    std::size_t slot_for(const Key& key, std::uint64_t hash) const {
        std::size_t slot = hash >> shift_;
        __builtin_prefetch(&entries_[slot]);
        while (tags_[slot] && (tags_[slot] != tag_of(hash) || !Equal()(entries_[slot].first, key)))
            slot = after(slot);
        return slot;
    }

    void relocate(Entry& entry, unsigned char tag, std::size_t slot) {
        new (&entries_[slot]) Entry(std::move(const_cast<Key&>(entry.first)), std::move(entry.second));
        entry.~Entry();
        tags_[slot] = tag;
    }

    [[gnu::noinline]] void rehash(std::size_t capacity) {
        const TableMemory old =
            std::exchange(memory_, TableMemory(capacity * (sizeof(Entry) + 1), alignof(Entry)));
        const std::size_t old_capacity = std::exchange(capacity_, capacity);
        Entry* const old_entries = std::exchange(entries_, static_cast<Entry*>(memory_.get()));
        const unsigned char* const old_tags =
            std::exchange(tags_, reinterpret_cast<unsigned char*>(entries_ + capacity));
        std::memset(tags_, 0, capacity);
        shift_ = __builtin_clzll(capacity) + 1;
        ++changes_;
        for (std::size_t from = 0; from < old_capacity; ++from) {
            if (!old_tags[from]) continue;
            std::size_t slot = hash_of(old_entries[from].first) >> shift_;
            while (tags_[slot]) slot = after(slot);
            relocate(old_entries[from], old_tags[from], slot);
        }
    }

    void destroy_entries() {
        for (std::size_t slot = 0; slot < capacity_; ++slot) {
            if (tags_[slot]) entries_[slot].~Entry();
        }
    }

    const std::uint64_t seed_;
    TableMemory memory_;
    Entry* entries_ = nullptr;
    unsigned char* tags_ = nullptr;
    std::size_t capacity_ = 0, size_ = 0, changes_ = 0;
    int shift_ = 0;
};

} // namespace detail
} // namespace v0
} // namespace yasmin

#endif
