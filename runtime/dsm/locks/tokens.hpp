#pragma once

#include <deque>

#include "runtime/dsm/consistency.hpp"
#include "runtime/dsm/locks/page_tokens.hpp"
#include "runtime/dsm/locks/piggybacks.hpp"
#include "runtime/dsm/policy/turns.hpp"

namespace yasmin::runtime {

/// Requests and gives up this host's tokens for locks, as each lock's word calls for.
class Tokens {
public:
    struct Context {
        Platform& platform;
        Outbox& outbox;
        Timers& timers;
        HostedSegments& segments;
        Consistency& consistency;
        Turns& turns;
        std::size_t most_bytes;
    };

    struct Waiter {
        ThreadId thread;
        bool holds_others = false;
    };

    explicit Tokens(const Context& context);

    /// A rank has changed the lock's word, and may be waiting for the token.
    void on_changed(Place place, std::optional<Waiter> waiter);
    /// A rank has used the lock without the server's help.
    void on_used(Place place);
    /// False if the message is none about tokens.
    bool receive(Host from, const Message& message, Bytes payload);
    /// A rank writes to a page that the host does not hold for writing.
    void note_write(LocalRank rank, msg::Piggyback::Page page);
    /// Requests the page tokens that the host lacks, and returns how many that is.
    std::uint64_t request_all(HostedSegment& segment, Run pages);
    bool is_any_requested(Id segment, Run pages) const {
        return page_tokens_.is_any_requested(segment, pages);
    }

    /// Frees the state of idle locks, if there is too much.
    void bound_memory();
    void set_most_bytes(std::size_t bytes) { memory_.set_most(bytes); }
    void on_tick() { memory_.retry(); }
    std::size_t bytes_used() const { return memory_.bytes(); }
    void forget(Id segment);

    bool anyone_waits() const { return missed_ > 0; }
    Host holder(Place lock) { return directory_.holder(lock); }
    void list_waits(Time begun_before, std::vector<LongWait>& waits);
    bool still_waits(const LongWait& wait) const;

private:
    /// A lock with a request or a revocation under way.
    struct Activity {
        LockWord::Demand requested;
        bool is_ahead = false; // of any thread's demand
        bool withdrawn = false, revoking = false;
        bool blocking = false;                // the revocation waits for a thread here
        bool missed = false, delayed = false; // Turns knows of the demand; and has it wait
        std::optional<Waiter> waiter;         // the last to say that it waits
        Time since{};

        bool is_requested() const { return requested.access != Access::none; }
    };

    /// Empty if the segment has gone.
    std::optional<LockWord> lock_at(Place place);
    Host home_of(Place place) { return segments_.find(place.segment)->plan.home_of_lock(place.offset); }

    void review(const LockWord& lock);
    void end_revocation(Activity& activity);
    bool may_request(Place place, Activity& activity, Access access);
    void request(const LockWord& lock, Activity& activity, LockWord::Demand demand);
    void request_ahead(Place place, Access access);
    bool free_page(Place first_lock);

    void send(Host to, const Message& message, Bytes payload = {});
    void deliver(Host from, const Message& message, Bytes payload);
    void deliver_about_pages(Host from, const Message& message, Bytes payload);
    void deliver_own_messages();
    void take(const msg::TokenGrant& grant, const LockWord& lock);
    void take(const msg::TokenRefusal& refusal, const LockWord& lock);
    void take(const msg::TokenRevoke& revoke, const LockWord& lock);
    void take(const msg::CancelRevoke& cancel, const LockWord& lock);
    void take(const msg::TokenRestore& restore, const LockWord& lock);

    Platform& platform_;
    const Host self_;
    const std::uint32_t hosts_;
    Timers& timers_;
    HostedSegments& segments_;
    Consistency& consistency_;
    Turns& turns_;
    TokenDirectory directory_;
    Piggybacks piggybacks_;
    LockMemory memory_;
    PageTokens page_tokens_;
    Timer freeing_{timers_, [] {}}; // only has the engine called again
    std::map<Place, Activity> active_;
    std::size_t missed_ = 0; // of those
    std::unordered_map<LocalRank, Place> last_granted_;
    std::unordered_map<Id, Prefetcher> prefetchers_; // each lock is a page to them
    std::deque<std::pair<Message, std::vector<std::byte>>> to_self_;
};

} // namespace yasmin::runtime
