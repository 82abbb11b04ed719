#include "runtime/dsm/policy/replay.hpp"

namespace yasmin::runtime {
namespace {

// In pages. More than this moves in bulk anyway, where prefetching hides the latency.
constexpr std::size_t kMostDemandsInPhase = 512, kMostHistories = 8192;
constexpr std::uint16_t kLongestLifetime = 256, kLongestPause = 256;
// An offer that is taken back costs a miss if it was not needed, and so uses up more of its lifetime.
constexpr std::uint16_t kWeightOfTakingBack = 8;

} // namespace

void Replay::note_demand(Id segment, Run pages, Host requester, Access keep, msg::BarrierCount barriers) {
    // This host may have entered the barrier that ends the requester's phase.
    const std::uint64_t phase = phase_ - (++barriers == barriers_entered());
    if (!is_on_ || phase == 0) return;
    for (std::uint64_t page = pages.first; page < pages.end() && demands_in_phase_++ < kMostDemandsInPhase;
         ++page)
        note({keep, requester, segment, page}, phase);
}

void Replay::note(const Demand& demand, std::uint64_t phase) {
    History& history = histories_[demand];
    const std::uint64_t last = history.recurrence.last();
    if (history.was_offered && history.was_taken_back && phase >= last) { // the offer came too early
        if (phase == last) {
            history.skips = std::exchange(history.pause, std::min<int>(4 * history.pause, kLongestPause));
        } else {
            history.recurrence.retract();
        }
    } else if (phase <= last) {
        return;
    }
    if (phase != history.recurrence.next()) history.lifetime = kFirstLifetime;
    history.offers = 0;
    history.was_offered = false;
    history.recurrence.note(phase);
    schedule(demand, history);
}

void Replay::schedule(const Demand& demand, History& history) {
    const std::uint64_t next = history.recurrence.next();
    if (std::exchange(history.due, next) != next && next > phase_) due_[next].push_back(demand);
}

void Replay::note_request(Id segment, Run pages, Access need) {
    for (const Offer& offer : offered_) {
        if (offer.segment != segment || need <= offer.keep || !offer.pages.overlaps(pages)) continue;
        for (std::uint64_t page = std::max(pages.first, offer.pages.first);
             page < std::min(pages.end(), offer.pages.end()); ++page) {
            History& history = histories_.at({offer.keep, offer.requester, segment, page});
            if (!std::exchange(history.was_taken_back, true)) history.offers += kWeightOfTakingBack;
        }
    }
}

std::span<const Replay::Offer> Replay::enter_barriers(std::uint64_t count) {
    phase_ += count;
    demands_in_phase_ = 0;
    offered_.clear();
    if (histories_.size() > kMostHistories) forget_old();
    while (!due_.empty() && due_.begin()->first <= phase_) {
        auto entry = due_.extract(due_.begin());
        std::ranges::sort(entry.mapped());
        for (const Demand& demand : entry.mapped()) {
            const auto found = histories_.find(demand);
            if (found == histories_.end() || found->second.due != entry.key()) continue;
            found->second.due = 0;
            if (entry.key() == phase_ && is_worth_offering(found->second)) add_offer(demand, found->second);
        }
    }
    return offered_;
}

bool Replay::is_worth_offering(History& history) {
    if (history.skips > 0) return --history.skips, false;
    if (history.offers < history.lifetime) return true;
    history.lifetime = std::min<int>(4 * history.lifetime, kLongestLifetime);
    history.was_offered = false;
    return false;
}

void Replay::add_offer(const Demand& demand, History& history) {
    ++history.offers;
    history.was_offered = true;
    history.was_taken_back = false;
    history.recurrence.note(phase_);
    schedule(demand, history);
    Offer* const last = offered_.empty() ? nullptr : &offered_.back();
    if (last && demand == Demand{last->keep, last->requester, last->segment, last->pages.end()}) {
        ++last->pages.count;
    } else {
        offered_.push_back({demand.keep, demand.requester, demand.segment, {demand.page}});
    }
}

/// Keeps the more recent half, at most.
void Replay::forget_old() {
    std::vector<std::uint64_t> phases;
    for (const auto& [demand, history] : histories_) phases.push_back(history.recurrence.last());
    const auto middle = phases.begin() + std::ssize(phases) / 2;
    std::ranges::nth_element(phases, middle);
    std::erase_if(histories_, [&](const auto& entry) { return entry.second.recurrence.last() <= *middle; });
}

} // namespace yasmin::runtime
