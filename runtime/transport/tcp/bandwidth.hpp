// The bandwidth of links, and which one a packet should take. No I/O.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime::transport::tcp {

/// Measures one direction of a link from the echoes of its large packets. Only time with such a packet
/// in flight counts.
class BandwidthEstimator {
public:
    void note_sent(std::size_t size, Time now);
    bool is_new_echo(std::uint16_t echo) const { return echo != echoes_; }
    /// `echo` counts every timed packet that has arrived. Throws if more did than were sent.
    void note_echo(std::uint16_t echo, Time now);
    /// The next measurement is to replace the earlier ones.
    void restart() {
        stale_ = true;
        sampled_bytes_ = 0;
        sampled_time_ = {};
    }

    /// Bytes per nanosecond; 0 if not known yet.
    double rate() const { return rate_; }
    /// The first measurement is of a connection that is still speeding up, so the second follows at once.
    bool is_known() const { return measurements_ > 1; }
    std::size_t in_flight() const { return in_flight_; }

    bool is_much_slower_than(const BandwidthEstimator& other) const {
        return rate_ > 0 && 2 * rate_ < other.rate_;
    }

    /// Counts bytes that took another link. True when it is time to measure this one with padding.
    bool wants_probe(std::size_t bytes_elsewhere);

private:
    static constexpr std::size_t kFirstProbeAfter = 64 << 10;

    void add_sample(double rate);

    std::vector<std::uint32_t> sizes_; // in flight, oldest first
    std::size_t in_flight_ = 0, sampled_bytes_ = 0;
    std::uint16_t echoes_ = 0;
    Time sample_start_{};
    Duration sampled_time_{};
    std::array<double, 7> samples_{};
    std::size_t sample_count_ = 0, measurements_ = 0;
    double rate_ = 0;
    bool stale_ = false;
    std::size_t bytes_elsewhere_ = 0, probe_after_ = kFirstProbeAfter;
};

/// The link over which a large packet would arrive first, so that a slow link is used only when a fast one
/// has more queued than the slow one needs time for. None if the packet had better wait for an echo.
/// Until a bandwidth is known, `fallback` takes everything. A much slower link gets only a packet that is
/// `placed`, going straight into place, since all that overtakes any other must be copied aside.
std::optional<std::size_t> choose_for_bulk(std::span<const BandwidthEstimator* const> estimators,
                                           std::size_t size, std::size_t fallback, bool placed);

/// The link with the lowest latency. An earlier one is kept unless a later one is clearly better,
/// since round trips over equal links differ by chance.
std::size_t choose_lowest_latency(std::span<const Duration> round_trips);

} // namespace yasmin::runtime::transport::tcp
