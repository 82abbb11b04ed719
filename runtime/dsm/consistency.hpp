#pragma once

#include <memory>

#include "runtime/dsm/pages.hpp"
#include "runtime/dsm/write_epoch.hpp"

namespace yasmin::runtime {

/// Gives synchronisation its effect on the segments whose writes travel lazily. This is all that the rest of
/// the engine knows of release consistency, which release/ implements.
class Consistency {
public:
    /// Serves a rank's request that has come in a Synchronise.
    using Serve = std::function<void(Node rank, const Message& request, Bytes payload)>;

    struct Context {
        Outbox& outbox;
        Pages::Events& events;
        /// How many pages this host may become home to, beside those that it starts with. It may change.
        const std::size_t& most_adopted;
        /// Kept up to date for the host's ranks.
        WriteEpoch& epoch;
        Serve serve;
    };

    static std::unique_ptr<Consistency> create(Context context);
    virtual ~Consistency() = default;

    /// For a segment that `is_lazy`. The result must not outlive this object.
    virtual std::unique_ptr<Pages> open(const Pages::Context& context) = 0;

    /// Makes all that this host's threads have written part of what it passes on.
    virtual void on_release() = 0;
    /// Sends a message whose receiver is to act in `on_acquire`. With `pass_on`, it then sees all that
    /// was released here or acquired from elsewhere. These messages keep their order.
    virtual void send(Host to, const Message& message, Bytes payload, bool pass_on) = 0;
    /// Calls `act(payload)` now, or once all that this host has been told has taken effect.
    template <class Act>
    void on_acquire(Bytes payload, const Act& act) {
        if (is_current()) return act(payload);
        defer([act, kept = copy_of(payload)] { act(kept); });
    }
    /// Answers a rank, which then sees all that this host has written or seen.
    virtual void reply(Node rank, const msg::Reply& reply) = 0;

    /// False if the message is none of its own. Throws if it breaks the protocol.
    virtual bool receive(Node from, const Message& message, Bytes payload) = 0;
    /// Runs what was deferred and now may run, and tells whether there was any.
    virtual bool proceed() = 0;

private:
    virtual bool is_current() const = 0;
    virtual void defer(std::function<void()> task) = 0;
};

} // namespace yasmin::runtime
