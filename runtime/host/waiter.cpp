#include "runtime/host/waiter.hpp"

#include "runtime/profile/probes.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

// Turns between two yields: a few microseconds' worth of loads, or of system calls.
constexpr unsigned kSpinsOnMemory = 256, kSpinsOnNetwork = 8;
// A wait for another host's rank has less need to let this host's server run.
constexpr unsigned kSpinsOnRemoteRank = 16;
constexpr Duration kShortestNap = 20us, kLongestNap = 1ms;

} // namespace

bool Waiter::wait(FunctionRef<bool()> done, const Manner& manner) {
    const profile::Wait profiled(manner.unannounced ? profile::Activity::flag
                                                    : profile::Activity::completion);
    const unsigned on_network = manner.queue || manner.unannounced ? kSpinsOnRemoteRank : kSpinsOnNetwork;
    const unsigned spins = crowded_ ? 1 : network_ ? on_network : kSpinsOnMemory;
    const auto expired = [&] { return manner.deadline != kNever && Clock::now() >= manner.deadline; };
    Bell& bell = manner.bell ? *manner.bell : board_.bell(job_.local_rank());
    Patience patience(settings().spin);
    for (Duration nap = kShortestNap;; nap = std::min(2 * nap, kLongestNap)) {
        do {
            for (unsigned turn = 1; turn <= spins; ++turn) {
                if (!network_) {
                    relax_cpu();
                } else if (network_->attend(manner.queue, crowded_, turn == spins)) {
                    patience.renew();
                }
                if (done()) return true;
            }
            if (expired()) return false;
        } while (patience.yield() && !done());
        if (done()) return true;

        if (network_) network_->hand_over();
        profile::note_sleep();
        ++board_.sleepers;
        bell.sleep(done,
                   manner.unannounced ? std::min(manner.deadline, Clock::now() + nap) : manner.deadline);
        if (--board_.sleepers == 0 && board_.server_borrows) sched_yield();
        if (done()) return true;
    }
}

void Waiter::pass_turn() {
    if (network_) network_->attend(nullptr, true, true);
    if (crowded_) sched_yield();
}

void Waiter::drain(Queue& queue) {
    Pending pending = 0;
    queue.send([&](Endpoint& endpoint) { endpoint.drain(pending); });
    finish(pending, queue);
}

} // namespace yasmin::runtime
