#include "profiler/collect/trace_reader.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "base/text.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::profile {
namespace {

constexpr std::size_t kLongestCommand = 200;

Cost cost_of(const Counter& counter) {
    return {static_cast<double>(counter.count), static_cast<double>(counter.bytes),
            static_cast<double>(counter.nanoseconds) / 1e9};
}

std::string command_of(int process) try {
    std::string words = read_file(fmt::format("/proc/{}/cmdline", process));
    words.erase(0, words.rfind('/', words.find('\0')) + 1);
    std::replace(words.begin(), words.end(), '\0', ' ');
    return printable(trimmed(words).substr(0, kLongestCommand));
} catch (const Error&) {
    return "";
}

} // namespace

TraceReader::TraceReader(const ProfilerConfig& config, const Fd& file) : host_(config.host) {
    for (const runtime::Job::Location& location : config.locations) {
        if (location.host == host_) ranks_.push_back(initial_.size());
        initial_.host_of.push_back(location.host);
    }
    memory_ = Mapping::of_file(file.get(), TraceBuffer::size_for(ranks_.size(), initial_.size()));
    for (std::size_t local = 0; local < ranks_.size(); ++local) sites_.read_maps(trace_of(local).process);
    initial_.command = command_of(trace_of(0).process);
    initial_.page_size = runtime::page_size();
    initial_.hosts[host_] = {.name = printable(own_host_name()), .crowded = config.crowded};
}

bool TraceReader::all_have_finished() const {
    for (std::size_t local = 0; local < ranks_.size(); ++local) {
        if (trace_of(local).finished.load() == Time()) return false;
    }
    return true;
}

void TraceReader::drain() {
    if (const Time origin = trace_buffer().origin; !aggregator_ && origin != Time())
        aggregator_.emplace(initial_, host_, origin);
    if (!aggregator_) return;
    for (std::size_t local = 0; local < ranks_.size(); ++local) {
        RankTrace& rank = trace_of(local);
        rank.segments.drain([&](const NewSegment& segment) {
            aggregator_->add(segment, sites_.find(rank.process, segment.stack));
        });
        rank.calls.drain([&](const Call& call) {
            aggregator_->add(ranks_[local], call, sites_.find(rank.process, call.stack));
        });
    }
    trace_buffer().pages.drain([&](const PageEvent& event) {
        if (!event.is_fault) return aggregator_->add_arrival(event);
        const Rank rank = ranks_.at(event.local_rank);
        aggregator_->add_fault(rank, event, sites_.find(trace_of(event.local_rank).process, event.stack));
    });
    trace_buffer().changes.drain([&](const PageChange& change) { aggregator_->add(change); });
    trace_buffer().turn_waits.drain(
        [&](const TurnWait& wait) { aggregator_->add(ranks_.at(wait.local_rank), wait); });
    aggregator_->flush();
}

void TraceReader::add_totals(Profile& profile, std::size_t local, Time now) {
    RankTrace& own = trace_of(local);
    const Rank rank = ranks_[local];
    RankRecord& record = profile.ranks[rank];
    const Time started = own.started, finished = own.finished;
    if (!aggregator_ || started == Time()) return;
    record.seconds =
        aggregator_->seconds_at(finished == Time() ? now : finished) - aggregator_->seconds_at(started);
    for (std::size_t activity = 0; activity < kActivities; ++activity)
        record.totals[activity] += cost_of(own.totals[activity]);
    for (Rank peer = 0; peer < profile.size(); ++peer) {
        if (own.peers()[peer].count > 0)
            profile.traffic[profile.rank_pair(rank, peer)] += cost_of(own.peers()[peer]);
    }
    profile.hosts[host_].dropped_events += own.calls.dropped();

    if (own.open_state != RankTrace::kPublished || finished != Time()) return;
    const Call call = own.open_call;
    const double start = aggregator_->seconds_at(call.start);
    const Slice wait{rank, call.activity, sites_.find(own.process, call.stack), start,
                     std::max(aggregator_->seconds_at(now) - start, 0.0)};
    const Cost cost{1, 0, wait.seconds};
    record.unfinished_wait = wait;
    record.total(wait.activity) += cost;
    add_wait(profile, wait, call.subject, cost);
}

Profile TraceReader::snapshot(Outcome outcome) {
    drain();
    Profile profile = aggregator_ ? aggregator_->profile() : initial_;
    const Time now = Clock::now();
    for (std::size_t local = 0; local < ranks_.size(); ++local) add_totals(profile, local, now);
    profile.hosts[host_].outcome = outcome;
    profile.hosts[host_].dropped_events +=
        trace_buffer().pages.dropped() + trace_buffer().turn_waits.dropped();
    profile.sites = sites_.sites();
    if (trace_buffer().ending) {
        const std::string_view reason = trace_buffer().reason.data();
        profile.reason = printable(reason.substr(0, reason.rfind("; ending the job")));
    }
    return profile;
}

} // namespace yasmin::profile
