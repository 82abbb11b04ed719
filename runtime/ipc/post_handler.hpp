#pragma once

#include "runtime/dsm/wire.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {

/// What waits, messaging and the deadlock detector need of posted calls, which lie a layer above them.
class PostHandler {
public:
    /// From the network. These run no function.
    virtual void receive(Node from, const msg::Posts& piece, Bytes payload) = 0;
    virtual void receive(Node from, const msg::PostCredit& credit) = 0;

    /// Nothing has arrived, and no batch waits for room. The rank's event count is notified of an arrival,
    /// but of nothing else that lets it progress.
    virtual bool is_idle() const = 0;
    virtual bool can_progress() = 0;
    /// Runs the calls that have arrived, and sends the batches that have room.
    virtual void progress() = 0;

    /// Sends the caller's calls, as far as that needs no waiting.
    virtual void flush_own() = 0;
    /// The same for all threads. The result is unchanged only if nothing was sent since the last time.
    virtual std::uint64_t flush_and_count() = 0;

protected:
    ~PostHandler() = default;
};

[[gnu::tls_model("initial-exec")]] inline thread_local bool in_posted_function = false;

/// For a call that waits for another rank or thread of the program.
inline void refuse_in_posted_function() {
    if (in_posted_function) {
        misuse(SCI_ERR_STATE,
               "called in a posted function, which must not wait for a lock, a signal or a collective call; "
               "have it record the work, and do that after the barrier");
    }
}

} // namespace yasmin::runtime
