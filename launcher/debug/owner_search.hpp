#pragma once

#include <deque>
#include <functional>
#include <set>

#include "base/event_loop.hpp"
#include "launcher/debug/messages.hpp"

namespace yasmin::debug {

/// Asks all hosts which rank has memory at an address that another has crashed on. The rank that crashed is
/// held meanwhile, as its end would end the others. Searches run one at a time, and only the first few do.
class OwnerSearch {
public:
    static constexpr int kMostSearches = 10;
    /// For hosts to answer. Those that have not are left out.
    static constexpr Millis kTimeout{2000};

    struct Callbacks {
        /// Sends the question to every host that can answer, and returns those.
        std::function<std::set<int>(const FindOwners&)> ask_hosts;
        std::function<void(const Target& crash, const std::vector<Owner>&)> done;
    };

    OwnerSearch(EventLoop& loop, Callbacks callbacks)
        : callbacks_(std::move(callbacks)), timer_(loop, [this] { finish(); }) {}

    void start(const Target& crash);
    void receive(int host, const Owners& answer);

private:
    void ask();
    void finish();

    Callbacks callbacks_;
    Timer timer_;
    std::deque<Target> crashes_; ///< The first is being searched for.
    int searches_ = 0;
    std::set<int> silent_hosts_;
    std::vector<Owner> owners_;
};

} // namespace yasmin::debug
