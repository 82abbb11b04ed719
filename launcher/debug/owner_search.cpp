#include "launcher/debug/owner_search.hpp"

namespace yasmin::debug {

void OwnerSearch::start(const Target& crash) {
    crashes_.push_back(crash);
    if (crashes_.size() == 1) ask();
}

void OwnerSearch::ask() {
    // The rest wait their turn too, or one of them would end the job unexplained.
    for (; !crashes_.empty() && searches_ == kMostSearches; crashes_.pop_front())
        callbacks_.done(crashes_.front(), {});
    if (crashes_.empty()) return;
    silent_hosts_ = callbacks_.ask_hosts({++searches_, crashes_.front()});
    timer_.once(silent_hosts_.empty() ? Millis(0) : kTimeout);
}

void OwnerSearch::receive(int host, const Owners& answer) {
    if (answer.request_id != searches_ || silent_hosts_.erase(host) == 0) return;
    owners_.insert(owners_.end(), answer.ranks.begin(), answer.ranks.end());
    if (silent_hosts_.empty()) finish();
}

void OwnerSearch::finish() {
    timer_.stop();
    silent_hosts_.clear();
    callbacks_.done(crashes_.front(), std::exchange(owners_, {}));
    crashes_.pop_front();
    ask();
}

} // namespace yasmin::debug
