#include "runtime/dsm/policy/thrashing.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace yasmin::runtime {
namespace {

constexpr int kConflictsToThrash = 16, kPlacesToThrash = 6, kMostDemandsKept = 4, kMostDoublings = 5;
// A host that has run this long without a miss is getting work done.
constexpr Duration kCalm = 500us;
// A pause has paid if this many of the first misses after it are answered in kind.
constexpr int kMissesToJudge = 12, kConflictsIfItPaid = 4;

constexpr Duration kWaitForDemand = 300us;
// After their last demand the others get this, and twice the time that they spent taking things.
constexpr Duration kShortestGrace = 1ms, kLongestGrace = 30ms;

} // namespace

void ThrashingDetector::note_barrier() {
    ++phase_;
    episode_ = {};
    judged_ = true;
    paid_pauses_ = 0;
}

bool ThrashingDetector::note_miss(const Miss& miss, Time now) {
    if (pause_start_ != kNever) return true;
    if (now - std::exchange(last_miss_, now) > kCalm) episode_ = {.misses = episode_.misses};
    const std::uint64_t hash = mix(PlaceHash()(miss.what), phase_);
    const Trace trace{static_cast<std::uint16_t>(hash >> 48), miss.byte.value_or(0)};
    const Trace before = std::exchange(missed_[hash % missed_.size()], trace);
    if (before.hash != trace.hash) return false;
    if (miss.byte == before.byte) {
        episode_.conflicts = std::max<std::int64_t>(episode_.conflicts - 1, 0);
        return false;
    }
    if (episode_.demands > 0) {
        --episode_.demands;
        ++episode_.conflicts;
        episode_.places |= std::uint64_t{1} << (hash >> 20) % 64;
    }
    if (!judged_ && ++episode_.misses == kMissesToJudge) {
        judged_ = true;
        const bool paid = episode_.conflicts >= kConflictsIfItPaid;
        paid_pauses_ = paid ? std::min(paid_pauses_ + 1, kMostDoublings) : 0;
        vain_pauses_ = paid ? 0 : std::min(vain_pauses_ + 1, kMostDoublings);
    }
    // After a pause that paid it is first to pause, so that the others keep what they have gathered.
    const int enough = paid_pauses_ > 0 ? kConflictsToThrash / 2 : kConflictsToThrash << vain_pauses_;
    if (!judged_ || episode_.conflicts < enough || std::popcount(episode_.places) < kPlacesToThrash)
        return false;
    random_ = mix(random_, hash);
    pause_start_ = last_demand_ = now;
    return true;
}

void ThrashingDetector::note_demand(Time now) {
    episode_.demands = std::min(episode_.demands + 1, kMostDemandsKept);
    last_demand_ = now;
}

/// The thrashing goes on, so a pause soon starts again.
void ThrashingDetector::note_blocked_other(Time now) {
    if (std::exchange(pause_start_, kNever) != kNever) last_miss_ = now;
}

Duration ThrashingDetector::about(Duration span) const {
    return span * static_cast<int>(64 + random_ % 64) / 96;
}

Time ThrashingDetector::review(Time now) {
    if (pause_start_ == kNever) return kNever;
    const Duration taking = last_demand_ - pause_start_;
    const Duration grace =
        taking == 0ns ? about(kWaitForDemand) : about(kShortestGrace) * (1 << paid_pauses_) + 2 * taking;
    const Time end = std::min(last_demand_ + std::min(grace, kLongestGrace), pause_start_ + kLongestPause);
    if (now < end) return end;
    pause_start_ = kNever;
    episode_ = {};
    judged_ = taking == 0ns;
    return kNever;
}

} // namespace yasmin::runtime
