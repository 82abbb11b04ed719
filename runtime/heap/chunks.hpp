#pragma once

#include <optional>

#include "runtime/ipc/control_block.hpp"

namespace yasmin::runtime {

/// Hands out runs of an arena's chunks in constant time, by segregated fit, and charges them to a budget.
///
/// A free run is dirty while it has memory, which is still charged, and clean once that has been released. A
/// clean run reads as zeroes. The dirty runs are the reserve, which is used first. Free runs merge only with
/// their like.
class Chunks {
public:
    static constexpr std::size_t kSize = msg::HeapOperation::kChunk;
    static constexpr std::size_t kUsualReserve = 16 << 20;

    using Index = std::uint32_t; // of a chunk, from 1; 0 is none

    enum class Use : std::uint8_t {
        clean = 1,
        dirty,
        large,
        small,
        withdrawn, // until its memory has been released
    };
    struct Tag {
        Use use; // in a run's first chunk, and in a free run's last; else 0
        std::uint8_t size_class;
        std::uint16_t taken; // slots
        Index length;
        Index before, after; // in its list
    };
    struct Run {
        Index first = 0, length = 0;
        bool clean = false;
    };

    /// Free runs, listed by their length: one list for each up to 16, and then eight to each doubling.
    struct Bins {
        std::uint64_t filled[4]; // a bit for each list
        Index lists[256];
    };
    /// Starts as zeroes. Amounts are in chunks.
    struct State {
        Index top; // chunks above this are clean, and in no run
        Index dirty, withdrawn;
        std::uint64_t held;     // in use, dirty or withdrawn
        std::uint64_t promised; // stay charged however few are held
        std::uint64_t shares;   // charged for blocks that lie elsewhere
        std::uint64_t released; // since a long clean run was last taken
        Index relapses;         // times that such a run had to be taken after a release
        Index extra_reserve, most_extra_reserve;
        bool never_releases;
        Bins clean_runs, dirty_runs;
    };

    /// `tags` has room for `count` + 2. `origin` is the address that alignments refer to.
    Chunks(State& state, Tag* tags, Index count, std::uintptr_t origin, Budget* budget)
        : state_(state), tags_(tags), count_(count), origin_(origin), budget_(budget) {}

    Index count() const { return count_; }
    Tag& tag(Index chunk) const { return tags_[chunk]; }
    static std::uint64_t offset_of(Index chunk) { return (chunk - 1) * std::uint64_t{kSize}; }
    static Index at(std::uint64_t offset) { return offset / kSize + 1; }
    void link(Index& list, Index chunk);
    void unlink(Index& list, Index chunk);

    /// Tagged as large. Empty if the span or the budget has no room.
    Run take(std::size_t length, std::size_t alignment);
    /// Into the reserve.
    void give_back(Index first, Index length);

    /// Whether the reserve is above its bound or, with `all`, there is any.
    bool has_excess(bool all) const {
        return !state_.never_releases &&
               state_.dirty > (all ? 0 : kUsualReserve / kSize + state_.extra_reserve);
    }
    /// Whether memory is about to be released.
    bool any_withdrawn() const { return state_.withdrawn > 0; }
    /// A large run is no longer in use, and not free before `note_released`.
    void withdraw(Index first) {
        tag(first).use = Use::withdrawn;
        state_.withdrawn += tag(first).length;
    }
    /// The next run whose memory is to be released, until the reserve is well below its bound, or empty.
    Run withdraw_excess(bool all);
    /// A withdrawn run has no memory any more. Returns the clean run that it is now a part of.
    Run note_released(Index first);
    /// A loop over large blocks may add up to so many bytes to the usual reserve.
    void allow_extra_reserve(std::size_t size) {
        state_.most_extra_reserve = std::min<std::size_t>(size / kSize, count_);
    }
    void never_release() { state_.never_releases = true; }

    /// These three are false, and charge nothing, if the budget is too small.
    bool promise(std::size_t count);
    bool add_share(std::size_t count);
    bool overdraw_share(std::size_t count);
    void remove_share(std::size_t count);
    std::size_t charged() const { return std::max(state_.held, state_.promised) + state_.shares; }

private:
    Bins& bins_of(Use use) const { return use == Use::dirty ? state_.dirty_runs : state_.clean_runs; }
    std::size_t gap_before(Index first, std::size_t alignment) const {
        return (-(origin_ + offset_of(first)) & (alignment - 1)) / kSize;
    }
    bool charge_up_to(std::size_t count);
    void refund_down_from(std::size_t count);

    Index find(Use use, std::size_t length, std::size_t alignment, std::size_t most_per_list) const;
    Index remove(Index first);
    Run insert(Use use, Index first, Index length);
    Index carve(Run from, std::size_t length, std::size_t alignment);
    Run take_clean(std::size_t length, std::size_t alignment);
    Run extend_last(std::size_t length);
    void adapt_reserve(std::size_t length);

    State& state_;
    Tag* tags_;
    Index count_;
    std::uintptr_t origin_;
    Budget* budget_;
};

} // namespace yasmin::runtime
