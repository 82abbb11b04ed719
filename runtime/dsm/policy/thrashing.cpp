#include "runtime/dsm/policy/thrashing.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kTraces = 4096, kShortestStreak = 8, kMissesKept = 128;
// In misses: how much of a streak's past makes up for a long gap.
constexpr int kMostCredit = 16;
// In misses: a longer wait is one for the other host's work, or for a bulk move.
constexpr int kLongestWait = 4;

} // namespace

std::pair<ThrashingDetector::Trace&, std::uint32_t> ThrashingDetector::trace_of(Space space,
                                                                                std::uint64_t offset) {
    traces_.resize(kTraces);
    const std::uint64_t hash = PlaceHash()({space.segment, offset + space.of_locks});
    return {traces_[hash % kTraces], hash >> 32};
}

bool ThrashingDetector::note_miss(const Miss& miss, Time now, int conflicts,
                                  FunctionRef<void(const Miss&)> seed) {
    Thread& thread = threads_[miss.thread];
    Streak& streak = thread.streak;
    if (const Time served = std::exchange(thread.served, kNever); served != kNever) {
        costs_.note_gap(now - served);
        const auto rivals = std::max<std::int64_t>(rivals_.size(), 1);
        const Duration waited = std::exchange(thread.waited, {}), ran = now - thread.missed - waited;
        const Duration lost =
            std::clamp(waited, costs_.round_trip(), kLongestWait * costs_.miss()) + 2 * costs_.overhead();
        streak.credit =
            std::min(streak.credit, kMostCredit * costs_.miss()) + lost - (ran - costs_.overhead()) * rivals;
    } else if (now - thread.missed > costs_.miss()) { // the last one was served here, at once
        streak.credit -= now - thread.missed - costs_.miss();
    }
    thread.missed = now;
    if (streak.credit < 0ns || streak.number == 0) streak = {++streaks_};

    const auto [trace, hash] = trace_of(miss.space, miss.offset);
    trace = {hash, streak.number, miss.thread};
    if (thread.thrashes) return true;
    if (streak.conflicts >= conflicts && streak.misses.size() >= kShortestStreak) {
        for (const Miss& earlier : std::exchange(streak.misses, {})) seed(earlier);
        return thread.thrashes = true;
    }
    streak.misses.push_back(miss);
    if (streak.misses.size() > kMissesKept) streak.misses.pop_front();
    return false;
}

void ThrashingDetector::note_served(ThreadId id, Time since, Time now, bool lone) {
    const auto found = threads_.find(id);
    if (found == threads_.end()) return;
    Thread& thread = found->second;
    if (thread.served != kNever) return void(thread.waited += now - std::max(since, thread.served));
    thread.served = now;
    thread.waited = now - thread.missed;
    if (lone && !thread.thrashes) costs_.note_round_trip(thread.waited);
}

bool ThrashingDetector::note_loss(Space space, std::uint64_t offset, Host to) {
    if (threads_.empty()) return false;
    const auto [trace, hash] = trace_of(space, offset);
    if (trace.hash != hash) return false;
    const auto thread = threads_.find(trace.thread);
    if (thread == threads_.end() || thread->second.streak.number != std::exchange(trace, {}).streak)
        return false;
    ++thread->second.streak.conflicts;
    rivals_.insert(to);
    return true;
}

void ThrashingDetector::reset() {
    threads_.clear();
    rivals_.clear();
}

void ThrashingDetector::forget_idle(Time since) {
    std::erase_if(threads_,
                  [&](const auto& entry) { return !entry.second.thrashes && entry.second.missed < since; });
}

} // namespace yasmin::runtime
