#pragma once

#include <deque>

#include "runtime/coherence/release/notice_log.hpp"
#include "runtime/ipc/messages.hpp"

namespace yasmin::runtime {

class ReleaseProtocol;

/// The flags of a kRelease message between servers. Those about pages have the segment and the first page as
/// their place, and a count. They must arrive in order between each pair of hosts.
enum class ReleaseVerb : std::uint8_t {
    // To the pages' manager.
    fetch,       // wants a copy
    first_touch, // the same, or to be the home if nobody has used the pages yet
    claim,       // wants to be the home
    // From the manager to the home. token: the host that asked
    serve,
    hand_over,
    // From the home. Without a payload the pages are zeroes.
    copy,
    home,  // token: whether any host may have a copy
    offer, // a copy that nobody asked for. token: the total of the sender's clock
    // About no one segment.
    diffs,   // payload: DiffHeads, each with its diff. token: a ticket
    receipt, // those diffs have reached their homes. token: that ticket
    notices, // payload: Notices
};

/// Whether another host wants pages.
constexpr bool is_demand(ReleaseVerb verb) { return verb <= ReleaseVerb::hand_over; }

struct DiffHead {
    Place page;
    std::uint32_t size = 0;
    std::uint32_t routed = false; // the manager has seen it
};

/// One host's part in home-based lazy release consistency, as far as it concerns all segments at once: what
/// has been written, who has been told, and what must wait for what. Does no I/O.
///
/// A release sends each home the diffs of its pages. A message that orders the program's accesses, such as
/// a lock's grant, follows the write notices that its receiver lacks, and neither leaves until the diffs
/// behind those notices cannot be overtaken. The receiver takes it once its copies are up to date or gone.
class ReleaseHost {
public:
    using Send = std::function<void(std::uint32_t host, const Message& message, Bytes payload)>;
    using Task = std::function<void()>;

    struct Shape {
        std::uint32_t self = 0, hosts = 0;
        /// How many pages this host may become home to, beside those that it starts with.
        std::size_t most_adopted = 0;
        std::size_t most_notices = NoticeLog::kMostNotices;
    };

    /// `send` may not call back. `news` is kept at twice the total of this host's clock, plus 1 while a
    /// release would have work to do.
    ReleaseHost(Shape shape, Send send, std::atomic<std::uint64_t>& news);
    ReleaseHost(const ReleaseHost&) = delete;

    /// Makes all that this host's threads have written part of what it tells others.
    void release();

    /// Passes on everything that was released here or acquired from elsewhere.
    void tell(std::uint32_t host);
    /// Sends a message that is taken only when what the host has been told has taken effect.
    void send_in_order(std::uint32_t host, const Message& message, Bytes payload);
    /// For notices that travel by another road: calls `take` with those after `clock` once they may leave.
    void collect_notices(const VectorClock& clock, std::function<void(const Notices&)> take);

    /// Whether a message that was sent in order can be taken now. If not, leave it to `in_turn`.
    bool is_current() const { return refreshing_ == 0 && turns_.empty(); }
    /// Runs `task` after those before it, once all notices so far have taken effect.
    void in_turn(Task task);
    /// Takes notices that came by another road. Call it in turn.
    void acquire(Notices notices);

    /// Takes a kRelease. Throws if it breaks the protocol.
    void receive(std::uint32_t from, const Message& message, Bytes payload);
    /// Runs the tasks whose turn has come. Call after `receive`, and after a segment has gone.
    void proceed();

    const NoticeLog& log() const { return log_; }

private:
    friend class ReleaseProtocol;
    using Ticket = std::uint64_t;
    static constexpr std::uint32_t kNobody = -1;

    /// Diffs that this host has sent or received, and that may not all have reached their homes.
    struct Debt {
        std::uint32_t sent_to = kNobody; // a message to that host cannot overtake them
        std::size_t parts = 1;
        Ticket within = 0;              // the debt that this one is a part of
        std::uint32_t sender = kNobody; // awaits a receipt with `senders_ticket`
        Ticket senders_ticket = 0;
    };
    /// Waits for the debts up to `after`.
    struct Departure {
        std::uint32_t host;
        Ticket after;
        Task leave;
    };
    struct Peer {
        VectorClock told; // at least this much is known there; empty until needed
        std::uint64_t told_total = 0;
    };

    // For the segments.
    void note_written(Id segment, Run run);
    void count_unreleased(std::ptrdiff_t pages);
    void queue_diff(std::uint32_t host, const DiffHead& head, Bytes diff, Ticket within = 0);
    void send_diffs(Ticket within = 0);
    void settle(Ticket part_of);

    void send_diffs_to(std::uint32_t host, std::vector<std::byte>& diffs, Ticket within);
    void take_diffs(std::uint32_t from, Ticket ticket, Bytes diffs);
    void take_in_turn(std::uint32_t from, const Message& message, Bytes payload);
    bool may_leave(std::uint32_t host, Ticket after) const;
    void send_after(Ticket after, std::uint32_t host, const Message& message, Bytes payload);
    VectorClock& told(std::uint32_t host);
    void announce() { news_.store(2 * log_.total() + (unreleased_ > 0)); }

    const Shape shape_;
    const Send send_;
    std::atomic<std::uint64_t>& news_;
    NoticeLog log_;
    std::vector<Peer> peers_;
    std::map<Id, ReleaseProtocol*> segments_;
    std::size_t unreleased_ = 0, refreshing_ = 0, adopted_ = 0; // pages of all segments

    std::map<std::uint32_t, std::vector<std::byte>> unsent_diffs_; // by host
    std::map<Ticket, Debt> debts_;
    Ticket tickets_ = 0;
    std::deque<Departure> departures_;
    std::deque<Task> turns_;
};

constexpr Message release_message(ReleaseVerb verb, std::uint64_t token = 0, Id segment = 0,
                                  Run run = {0, 0}) {
    return {.kind = kRelease,
            .flags = static_cast<std::uint8_t>(verb),
            .count = static_cast<std::uint16_t>(run.count),
            .place = {segment, run.first},
            .token = token};
}

/// For a task that outlives the message that it is about.
inline std::vector<std::byte> copy_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

} // namespace yasmin::runtime
