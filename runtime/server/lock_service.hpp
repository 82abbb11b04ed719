#pragma once

#include <deque>

#include "runtime/locks/lock_directory.hpp"
#include "runtime/locks/parking_lot.hpp"
#include "runtime/server/hosted_segment.hpp"
#include "runtime/server/miss_gate.hpp"

namespace yasmin::runtime {

/// Fetches and gives up this host's tokens for locks, and is home to some. The pages that were written
/// under a lock travel with its token, so that the next holder does not fault on them.
class LockService {
public:
    LockService(Post& post, HostedSegments& segments, ParkingLot& lot, ReleaseHost& releases, MissGate& gate)
        : post_(post),
          segments_(segments),
          lot_(lot),
          releases_(releases),
          gate_(gate),
          directory_(post.own_host()) {}

    /// A rank has found that the lock needs its server.
    void review(Place place);
    void receive(std::uint32_t from_host, const Message& message, Bytes payload);
    /// A rank writes to a page that the host does not hold for writing.
    void note_write(std::size_t local_rank, Place page);
    void forget_segment(Id segment);

private:
    /// Pages that go with a lock. They are learnt afresh now and then, since their use may have changed.
    struct Escort {
        static constexpr std::uint32_t kTrips = 256;

        std::uint32_t count = 0, trips = 0;
        std::array<Place, 4> pages{};

        std::span<const Place> list() const {
            return std::span(pages).first(std::min<std::size_t>(count, pages.size()));
        }
    };
    struct Known {
        bool asked = false, asked_trying = false;
        bool guessed = false; // asked ahead, so a refusal may be older than any try
        Escort escort;
    };

    std::optional<LockWord> lock_at(Place place);
    std::uint32_t home_of(Place place) const;
    void for_each_escorted(const Escort& escort, FunctionRef<void(HostedSegment&, std::uint64_t page)> visit);
    void send(std::uint32_t host, const LockMessage& message);
    void handle(std::uint32_t from_host, const LockMessage& message);
    void ask_ahead(Place place, Access access);
    void run_errands(const LockWord& lock);
    void handle_own_messages();

    Post& post_;
    HostedSegments& segments_;
    ParkingLot& lot_;
    ReleaseHost& releases_;
    MissGate& gate_;
    LockDirectory directory_;
    std::unordered_map<Place, Known, PlaceHash> known_;   // only locks that are asked for or have an escort
    std::unordered_map<std::size_t, Place> last_granted_; // by local rank
    std::unordered_map<Id, Prefetcher> prefetchers_;      // by segment; each lock is a page to them
    std::deque<LockMessage> to_self_;
};

} // namespace yasmin::runtime
