#include "profiler/record/aggregator.hpp"

#include <algorithm>

namespace yasmin::profile {
namespace {

constexpr std::size_t kMaxSegments = 4096, kMaxRemembered = 16384;

double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

void add_slice(Profile& profile, const Slice& slice) {
    if (slice.seconds > profile.shortest_slice) profile.trace.push_back(slice);
}

} // namespace

Aggregator::Aggregator(Profile initial, Host host, Time origin)
    : profile_(std::move(initial)), host_(host), origin_(origin) {
    while (profile_.host_of.at(first_rank_) != host) ++first_rank_;
}

void add_wait(Profile& profile, const Slice& wait, Place subject, const Cost& cost) {
    profile.lines[{wait.site, wait.activity, subject.segment, wait.rank}] += cost;
    if (wait.activity == Activity::lock) profile.locks[{subject.segment, subject.offset, wait.site}] += cost;
    add_slice(profile, wait);
}

void Aggregator::add(Rank rank, const Call& call, SiteId site) {
    const double weight = call.weight, seconds = in_seconds(call.time);
    const Cost cost{weight, weight * static_cast<double>(call.bytes), weight * seconds};
    add_wait(profile_, {rank, call.activity, site, seconds_at(call.start), seconds}, call.subject, cost);
}

void Aggregator::add(const NewSegment& segment, SiteId site) {
    const auto number = static_cast<std::uint32_t>(profile_.segments.size() + 1);
    if (number <= kMaxSegments)
        profile_.segments.insert(
            {segment.id, {number, segment.kind, segment.is_heap, segment.base, segment.size, site}});
}

void Aggregator::charge(const LineKey& line, Rank home, const Cost& cost) {
    profile_.lines[line] += cost;
    profile_.traffic[profile_.rank_pair(line.rank, home)] += cost;
    profile_.uses[{line.subject, home, line.rank}].cost += cost;
    profile_.ranks[line.rank].total(line.activity).bytes += cost.bytes;
}

void Aggregator::add_sample(PageUse& page, FaultSample sample) {
    for (const FaultSample& earlier : page.samples) {
        if (sample.site) break;
        if (earlier.offset == sample.offset && earlier.writes == sample.writes) sample.site = earlier.site;
    }
    if (page.samples.size() < PageUse::kMaxSamples) return page.samples.push_back(sample);
    const std::uint64_t slot =
        runtime::mix(1, runtime::mix(2, ++draws_)) % static_cast<std::uint64_t>(page.cost.count);
    if (slot < PageUse::kMaxSamples) page.samples[slot] = sample;
}

void Aggregator::add_fault(Rank rank, const PageEvent& fault, SiteId site) {
    if (fault.home >= profile_.size()) return;
    const SegmentId segment = fault.place.segment;
    const std::uint64_t number = fault.place.offset / profile_.page_size;

    // A fault that was not sampled is taken to be where the last one of its kind was.
    LineKey line{0, fault.writes ? Activity::write_fault : Activity::read_fault, segment, rank};
    SiteId& last_site = last_sites_[line];
    line.site = last_site = site ? site : last_site;

    Part& part = parts_[{segment, fault.home}];
    part.last_fault = line;
    const Cost cost{1, std::exchange(part.unclaimed_bytes, 0), in_seconds(fault.time)};
    charge(line, fault.home, cost);
    Use& use = profile_.uses[{segment, fault.home, rank}];
    use.first_page = std::min(use.first_page, number);
    use.last_page = std::max(use.last_page, number);

    PageUse& page = profile_.pages[{segment, number, host_}];
    page.cost += {1, 0, cost.seconds};
    if (const auto at = std::lower_bound(page.ranks.begin(), page.ranks.end(), rank);
        at == page.ranks.end() || *at != rank)
        page.ranks.insert(at, rank);
    add_sample(page,
               {static_cast<std::uint32_t>(fault.place.offset % profile_.page_size), fault.writes, site});

    profile_.heat[segment].add(number, seconds_at(fault.start), cost);
    add_slice(profile_, {rank, line.activity, line.site, seconds_at(fault.start), cost.seconds});
}

/// Pages come just before the fault that asked for them ends, so the next fault in that part claims them.
void Aggregator::add_arrival(const PageEvent& arrival) {
    const auto bytes = static_cast<double>(arrival.bytes);
    profile_.hosts[host_].page_bytes += bytes;
    if (arrival.home < profile_.size())
        parts_[{arrival.place.segment, arrival.home}].unclaimed_bytes += bytes;
}

void Aggregator::add(const PageChange& change) {
    const auto page =
        profile_.pages.find({change.page.segment, change.page.offset / profile_.page_size, host_});
    if (page == profile_.pages.end()) return;
    std::string& changed = page->second.changed;
    changed.resize(change.parts.size());
    for (std::size_t i = 0; i < changed.size(); ++i)
        changed[i] = static_cast<char>(changed[i] | change.parts[i]);
}

void Aggregator::add(Rank rank, const TurnWait& wait) {
    profile_.turn_waits[{wait.segment, rank}] += {1, 0, in_seconds(wait.time)};
}

void Aggregator::flush() {
    for (auto& [key, part] : parts_) {
        const Cost cost{.bytes = std::exchange(part.unclaimed_bytes, 0)};
        if (cost.bytes == 0) continue;
        const Rank home = key.second;
        if (part.last_fault) { // prefetched
            charge(*part.last_fault, home, cost);
        } else { // written back, or piggybacked on a lock's token
            profile_
                .traffic[profile_.rank_pair(profile_.host_of[home] == host_ ? home : first_rank_, home)] +=
                cost;
        }
    }
    if (parts_.size() > kMaxRemembered) parts_.clear();
    if (last_sites_.size() > kMaxRemembered) last_sites_.clear();
    profile_.trim();
}

} // namespace yasmin::profile
