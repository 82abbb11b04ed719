#pragma once

#include "runtime/dsm/policy/recurrence.hpp"
#include "runtime/dsm/wire.hpp"

namespace yasmin::runtime {

/// Gives other hosts the pages that they are about to miss, as this host enters the barrier before that.
///
/// A phase is the time from one barrier to the next. Each host learns in which phases each demand on it
/// recurs, and offers the page unasked: a copy to a reader, or its own copy's removal to a writer. An offer
/// hides whether the page is still needed, so ever more rarely one is left out, and the demand must then come
/// again.
class Replay {
public:
    struct Offer {
        Access keep;
        Host requester;
        Id segment;
        Run pages;
    };

    explicit Replay(bool is_on) : is_on_(is_on) {}

    /// A request by a host that had entered so many barriers leaves this one with at most `keep`.
    void note_demand(Id segment, Run pages, Host requester, Access keep, msg::BarrierCount barriers);
    /// This host requests pages.
    void note_request(Id segment, Run pages, Access need);
    /// Returns the offers that are due.
    std::span<const Offer> enter_barriers(std::uint64_t count);

    /// How many barriers from now the next offer is due at; 0 if none is.
    std::uint64_t barriers_to_next_offer() const { return due_.empty() ? 0 : due_.begin()->first - phase_; }
    msg::BarrierCount barriers_entered() const { return phase_; }

private:
    static constexpr std::uint16_t kFirstLifetime = 16, kFirstPause = 4;

    /// In the order of offering, in which neighbouring pages follow each other.
    struct Demand {
        Access keep = Access::none;
        Host requester = 0;
        Id segment = 0;
        std::uint64_t page = 0;

        auto operator<=>(const Demand&) const = default;
    };
    struct History {
        Recurrence recurrence;
        std::uint64_t due = 0;                               // the phase of the next offer, if any
        std::uint16_t offers = 0, lifetime = kFirstLifetime; // since the demand last came, and the most
        std::uint16_t skips = 0,
                      pause = kFirstPause; // demands to await after an offer in vain: now, and next time
        bool was_offered = false, was_taken_back = false; // the last time
    };

    void note(const Demand& demand, std::uint64_t phase);
    static bool is_worth_offering(History& history);
    void schedule(const Demand& demand, History& history);
    void add_offer(const Demand& demand, History& history);
    void forget_old();

    const bool is_on_;
    std::uint64_t phase_ = 0;
    std::map<Demand, History> histories_;
    std::map<std::uint64_t, std::vector<Demand>> due_; // by phase; some may have been rescheduled
    std::vector<Offer> offered_;                       // as this phase began
    std::size_t demands_in_phase_ = 0;
};

} // namespace yasmin::runtime
