#include "runtime/transport/tcp/gauge.hpp"

#include <algorithm>
#include <cmath>

namespace yasmin::runtime::transport::tcp {
namespace {

// Echoes come in clumps, and a rate limit lets a burst through, so a sample spans this much busy time.
constexpr Duration kSampleTime = 2ms;
// Enough is queued on a link to keep it busy until the next echo, and no more, since speeds change.
constexpr Duration kHorizon = 10ms, kHorizonWhileProbing = 1ms;
constexpr std::size_t kLeastQueued = 512 << 10;
// A sender with less than this under way waits for each packet in turn.
// A much slower link would hold it up for longer than it saves.
constexpr std::size_t kDeepQueue = 3 << 20;
// One bad sample can make a good link look useless, so the second opinion comes soon.
constexpr std::size_t kSecondProbeAfter = 2 << 20, kMostBetweenProbes = 1 << 30;

/// A packet that is late holds up all behind it, so its own time counts for more than the queue's. The
/// slower a link, the less there is to gain by it, and the more to lose if its speed is misjudged.
double caution(double rate, double fastest) { return std::min(1.25 * std::sqrt(fastest / rate), 3.0); }

std::size_t room_on(const Gauge& gauge) {
    return std::max<std::size_t>(kLeastQueued, gauge.rate() * kHorizon.count());
}

} // namespace

void Gauge::note_departure(std::size_t size, Time now) {
    if (sizes_.empty()) sample_start_ = now;
    sizes_.push_back(size);
    under_way_ += size;
    passed_over_ = 0;
}

void Gauge::note_echo(std::uint16_t echo, Time now) {
    const std::uint16_t arrived = echo - std::exchange(echoes_, echo);
    if (arrived > sizes_.size()) fail("a peer echoes what was never sent");
    for (const std::uint32_t size : std::span(sizes_).first(arrived)) {
        under_way_ -= size;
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
void Gauge::add_sample(double rate) {
    if (std::exchange(stale_, false)) sample_count_ = 0;
    ++measurements_;
    samples_[sample_count_++ % samples_.size()] = rate;
    if (sample_count_ > samples_.size()) probe_after_ = kSecondProbeAfter; // it is in real use
    auto sorted = samples_;
    const std::size_t count = std::min(sample_count_, samples_.size());
    std::nth_element(sorted.begin(), sorted.begin() + count / 2, sorted.begin() + count);
    rate_ = sorted[count / 2];
}

bool Gauge::wants_probe(std::size_t bytes_elsewhere) {
    if (measurements_ == 1) return under_way_ == 0;
    if (under_way_ > 0 || (passed_over_ += bytes_elsewhere) < probe_after_) return false;
    probe_after_ = std::clamp(4 * probe_after_, kSecondProbeAfter, kMostBetweenProbes);
    return true;
}

std::optional<std::size_t> choose_for_bulk(std::span<const Gauge* const> gauges, std::size_t size,
                                           std::size_t fallback, bool placed) {
    const Gauge& fastest =
        **std::max_element(gauges.begin(), gauges.end(),
                           [](const Gauge* one, const Gauge* other) { return one->rate() < other->rate(); });
    const bool is_deep = fastest.under_way() >= std::min(kDeepQueue, room_on(fastest));
    bool is_probing = false;
    std::size_t best = fallback;
    std::optional<double> earliest;
    for (std::size_t index = 0; index < gauges.size(); ++index) {
        const Gauge& gauge = *gauges[index];
        is_probing |= !gauge.is_known() && gauge.under_way() > 0;
        if (gauge.rate() == 0 || (gauge.is_much_slower_than(fastest) && !(placed && is_deep))) continue;
        const double arrival =
            (gauge.under_way() + caution(gauge.rate(), fastest.rate()) * size) / gauge.rate();
        if (earliest && arrival >= *earliest) continue;
        earliest = arrival;
        best = index;
    }
    // A link that is being measured may turn out far better, so little is committed meanwhile.
    const Gauge& chosen = *gauges[best];
    if (chosen.under_way() >= room_on(chosen) ||
        (is_probing && chosen.under_way() > chosen.rate() * kHorizonWhileProbing.count()))
        return {};
    return best;
}

std::size_t choose_quickest(std::span<const Duration> round_trips) {
    std::size_t best = 0;
    for (std::size_t index = 1; index < round_trips.size(); ++index) {
        if (round_trips[index] * 3 / 2 + 10us < round_trips[best]) best = index;
    }
    return best;
}

} // namespace yasmin::runtime::transport::tcp
