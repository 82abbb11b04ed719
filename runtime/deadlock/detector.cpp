#include "runtime/deadlock/detector.hpp"

#include <algorithm>

namespace yasmin::runtime::deadlock {
namespace {

void add(Traffic& total, const Traffic& more) {
    total.sent += more.sent;
    total.received += more.received;
}

} // namespace

void Tally::set(std::size_t member, const Report& report) {
    blocked_ -= reports_.at(member).has_value();
    blocked_ += report.has_value();
    reports_[member] = report;
}

Report Tally::total() const {
    if (!is_complete()) return {};
    Summary total{.wave = UINT64_MAX};
    for (const Report& report : reports_) {
        const Summary member = report.value_or(Summary());
        total.wave = std::min(total.wave, member.wave);
        total.changes += member.changes;
        add(total.traffic, member.traffic);
        total.reach = std::max(total.reach, member.reach);
        total.needed = std::min(total.needed, member.needed);
    }
    return total;
}

void HostReporter::take(std::size_t local_rank, const Report& report) {
    ranks_.set(local_rank, report);
    of_ranks_ = ranks_.total();
}

bool HostReporter::review(const Traffic& server, bool is_busy, Time now) {
    if (std::exchange(traffic_, server) != server) quiet_since_ = now;
    due_ = kNever;
    Report current = of_ranks_;
    if (is_busy || now < quiet_since_ + kQuietTime) {
        if (current && !is_busy) due_ = quiet_since_ + kQuietTime;
        current.reset();
    }
    if (current) add(current->traffic, server);
    return std::exchange(report_, current) != current;
}

Coordinator::Verdict Coordinator::take(std::size_t host, const Report& report) {
    hosts_.set(host, report);
    Report total = hosts_.total();
    if (!total || total->traffic.sent != total->traffic.received || total->reach >= total->needed)
        return Verdict::none;
    const Wave answered = std::exchange(total->wave, 0);
    if (std::exchange(suspected_, total) != total) {
        waves_passed_ = 0;
    } else if (answered != wave_ || waves_passed_ == kWaves) {
        return Verdict::none;
    } else if (++waves_passed_ == kWaves) {
        return Verdict::deadlock;
    }
    ++wave_;
    return Verdict::start_wave;
}

} // namespace yasmin::runtime::deadlock
