#pragma once

#include <map>

#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

/// Counts the memory that a host's use of locks takes, by pages of lock words, and says which to free.
///
/// The limit starts small, so that locking each record of an array once costs little. It doubles, up to a
/// maximum, whenever a page is needed again that was freed.
class LockMemory {
public:
    /// Frees the page of words that starts with this lock. False if one of its locks is in use.
    using Free = FunctionRef<bool(Place first_lock)>;

    explicit LockMemory(std::size_t most_bytes)
        : most_(most_bytes), limit_(std::min(kFirstLimit, most_bytes)) {}

    void set_most(std::size_t bytes) {
        most_ = bytes;
        limit_ = std::min(std::max(limit_, kFirstLimit), most_);
    }

    /// The lock's word is in use.
    void note_word(Place lock) { charge(lock, 0); }
    /// The lock's home is about to keep a directory entry for this host.
    void note_token(Place lock) { charge(lock, kEntrySize); }

    /// Frees some pages, in a circle, if over the limit. True if it should be called again soon. The attempts
    /// that fail are paid for by growth, or by `retry`.
    bool enforce(Free free);
    /// Call now and then, since locks that were in use may have become idle.
    void retry() { failures_left_ += kFailuresPerRetry; }
    void forget(Id segment);

    std::size_t bytes() const { return used_; }

private:
    static constexpr std::size_t kFirstLimit = 8 << 20, kEntrySize = 208;
    static constexpr int kFailuresPerPage = 4, kFailuresPerRetry = 64, kMostFreedAtOnce = 64;

    void charge(Place lock, std::size_t bytes);
    /// Where a freed page leaves a mark, and that mark.
    std::pair<std::uint16_t&, std::uint16_t> mark_of(Place page);

    std::size_t most_, limit_, used_ = 0;
    int failures_left_ = 0;
    std::map<Place, std::size_t> costs_; // by first lock
    Place hand_;
    std::vector<std::uint16_t> freed_; // marks, by hash; empty until needed
};

} // namespace yasmin::runtime
