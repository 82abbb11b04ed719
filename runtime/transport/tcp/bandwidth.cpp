#include "runtime/transport/tcp/bandwidth.hpp"

#include <algorithm>
#include <cmath>

namespace yasmin::runtime::transport::tcp {
namespace {

// Echoes come in clumps, and a rate limit lets a burst through, so a sample spans this much busy time.
constexpr Duration kSampleTime = 2ms;
// Enough is queued on a link to keep it busy until the next echo, and no more, since bandwidths change.
constexpr Duration kHorizon = 10ms, kHorizonWhileProbing = 1ms;
constexpr std::size_t kMinQueued = 512 << 10;
// A sender with less than this in flight waits for each packet in turn.
// A much slower link would hold it up for longer than it saves.
constexpr std::size_t kDeepQueue = 3 << 20;
// One bad sample can make a good link look useless, so the second probe comes soon.
constexpr std::size_t kSecondProbeAfter = 2 << 20, kMaxBetweenProbes = 1 << 30;

/// A packet that is late holds up all behind it, so its own time counts for more than the queue's. The
/// slower a link, the less there is to gain by it, and the more to lose if its bandwidth is misjudged.
double penalty(double rate, double fastest) { return std::min(1.25 * std::sqrt(fastest / rate), 3.0); }

std::size_t room_on(const BandwidthEstimator& bandwidth) {
    return std::max<std::size_t>(kMinQueued, bandwidth.rate() * kHorizon.count());
}

} // namespace

void BandwidthEstimator::note_sent(std::size_t size, Time now) {
    if (sizes_.empty()) sample_start_ = now;
    sizes_.push_back(size);
    in_flight_ += size;
    bytes_elsewhere_ = 0;
}

void BandwidthEstimator::note_echo(std::uint16_t echo, Time now) {
    const std::uint16_t arrived = echo - std::exchange(echoes_, echo);
    if (arrived > sizes_.size()) fail("a peer echoes what was never sent");
    for (const std::uint32_t size : std::span(sizes_).first(arrived)) {
        in_flight_ -= size;
        sampled_bytes_ += size;
    }
    sizes_.erase(sizes_.begin(), sizes_.begin() + arrived);
    sampled_time_ += std::max<Duration>(now - std::exchange(sample_start_, now), 1ns);
    const bool is_awaited = (stale_ || rate_ == 0) && sizes_.empty();
    if (sampled_time_ < kSampleTime && !is_awaited) return;
    add_sample(static_cast<double>(std::exchange(sampled_bytes_, 0)) /
               std::exchange(sampled_time_, {}).count());
}

/// The median, because a process that loses its processor for a moment spoils a sample.
void BandwidthEstimator::add_sample(double rate) {
    if (std::exchange(stale_, false)) sample_count_ = 0;
    ++measurements_;
    samples_[sample_count_++ % samples_.size()] = rate;
    if (sample_count_ > samples_.size()) probe_after_ = kSecondProbeAfter; // it is in real use
    auto sorted = samples_;
    const std::size_t count = std::min(sample_count_, samples_.size());
    std::nth_element(sorted.begin(), sorted.begin() + count / 2, sorted.begin() + count);
    rate_ = sorted[count / 2];
}

bool BandwidthEstimator::wants_probe(std::size_t bytes_elsewhere) {
    if (measurements_ == 1) return in_flight_ == 0;
    if (in_flight_ > 0 || (bytes_elsewhere_ += bytes_elsewhere) < probe_after_) return false;
    probe_after_ = std::clamp(4 * probe_after_, kSecondProbeAfter, kMaxBetweenProbes);
    return true;
}

std::optional<std::size_t> choose_for_bulk(std::span<const BandwidthEstimator* const> estimators,
                                           std::size_t size, std::size_t fallback, bool placed) {
    const BandwidthEstimator& fastest =
        **std::max_element(estimators.begin(), estimators.end(),
                           [](const BandwidthEstimator* one, const BandwidthEstimator* other) {
                               return one->rate() < other->rate();
                           });
    const bool is_deep = fastest.in_flight() >= std::min(kDeepQueue, room_on(fastest));
    bool is_probing = false;
    std::size_t best = fallback;
    std::optional<double> earliest;
    for (std::size_t index = 0; index < estimators.size(); ++index) {
        const BandwidthEstimator& bandwidth = *estimators[index];
        is_probing |= !bandwidth.is_known() && bandwidth.in_flight() > 0;
        if (bandwidth.rate() == 0 || (bandwidth.is_much_slower_than(fastest) && !(placed && is_deep)))
            continue;
        const double arrival =
            (bandwidth.in_flight() + penalty(bandwidth.rate(), fastest.rate()) * size) / bandwidth.rate();
        if (earliest && arrival >= *earliest) continue;
        earliest = arrival;
        best = index;
    }
    // A link that is being measured may turn out far better, so little is committed meanwhile.
    const BandwidthEstimator& chosen = *estimators[best];
    if (chosen.in_flight() >= room_on(chosen) ||
        (is_probing && chosen.in_flight() > chosen.rate() * kHorizonWhileProbing.count()))
        return {};
    return best;
}

std::size_t choose_lowest_latency(std::span<const Duration> round_trips) {
    std::size_t best = 0;
    for (std::size_t index = 1; index < round_trips.size(); ++index) {
        if (round_trips[index] * 3 / 2 + 10us < round_trips[best]) best = index;
    }
    return best;
}

} // namespace yasmin::runtime::transport::tcp
