// A rank first takes CPUs for itself (mapping), and is then bound to the objects that hold them (binding).

#include "launcher/placement/assignment.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "launcher/placement/slot_list.hpp"

namespace yasmin {
namespace {

using Indices = std::vector<int>;

bool is_level(Level level) { return level != Level::kUnset && level != Level::kNone; }
bool is_wide(Level level) { return level > Level::kCore; }

bool contains(const std::vector<int>& ascending, int value) {
    return std::binary_search(ascending.begin(), ascending.end(), value);
}

/// What a rank takes one or more of: a core, or a hardware thread.
Level unit_level(const Placement& placement) {
    const bool threads = placement.hwthreads_as_cpus || placement.bind_to == Level::kHwthread ||
                         placement.map_by == Level::kHwthread;
    return threads ? Level::kHwthread : Level::kCore;
}

using Requests = std::span<const CpuRequest>;

bool has_slots(Requests ranks) { return !ranks.empty() && !ranks[0].slots.empty(); }

/// kUnset: a rank is bound only to be near its GPUs, if at all.
Level binding_level(const Placement& placement, Requests ranks) {
    if (placement.bind_to != Level::kUnset) return placement.bind_to;
    if (placement.cpus_per_rank || has_slots(ranks)) return unit_level(placement);
    return is_level(placement.map_by) ? placement.map_by : Level::kUnset;
}

class Assignment {
public:
    Assignment(const Topology& topology, const Placement& placement, Requests ranks)
        : topology_(topology),
          placement_(placement),
          unit_level_(unit_level(placement)),
          bind_to_(binding_level(placement, ranks)),
          requests_(ranks),
          may_overload_(placement.overload_allowed || (is_wide(bind_to_) && !placement.cpus_per_rank)),
          shares_(ranks.size()),
          taken_(ranks.size()) {
        for (const CpuRequest& rank : ranks)
            widths_.push_back(rank.count ? rank.count : std::max(placement.cpus_per_rank, 1));
        widest_ = widths_.empty() ? 1 : std::ranges::max(widths_);
        std::set<int> seen;
        for (const HardwareThread& thread : topology.threads) {
            if (seen.insert(thread.object_at(unit_level_)).second) units_.push_back(thread);
        }
        load_.resize(units_.size());
    }

    std::vector<RankResources> run() {
        if (placement_.gpus_per_rank) check_gpus();
        const bool follow_gpus =
            placement_.gpus_per_rank && !is_level(placement_.map_by) && !has_slots(requests_);
        if (follow_gpus) deal_gpus();
        if (has_slots(requests_)) {
            if (is_level(bind_to_)) take_slots();
        } else if (is_level(bind_to_)) {
            check_cpus();
            if (follow_gpus) {
                take_units_near_gpus();
            } else {
                deal_units();
                if (placement_.in_cpu_order) sort_by_cpu();
            }
            for (std::size_t rank = 0; rank < shares_.size(); ++rank)
                shares_[rank].cpus = cpus_around(taken_[rank]);
        } else if (follow_gpus && bind_to_ == Level::kUnset) {
            for (RankResources& share : shares_) share.cpus = cpus_near(share.gpus);
        }
        if (placement_.gpus_per_rank && !follow_gpus) take_gpus_near_units();
        return std::move(shares_);
    }

private:
    int ranks() const { return static_cast<int>(shares_.size()); }

    long total_width() const { return std::accumulate(widths_.begin(), widths_.end(), 0L); }

    [[noreturn]] void too_few_cpus(std::string_view what_there_is) const {
        const bool alike = total_width() == long{widest_} * ranks();
        fail(
            "cannot bind {} rank(s) to {} {}(s) {}: {}; use fewer, or --bind-to {}:overload-allowed, or "
            "--bind-to none",
            ranks(), alike ? widest_ : total_width(), name_of(unit_level_), alike ? "each" : "in all",
            what_there_is, name_of(bind_to_));
    }

    void check_cpus() const {
        const long needed = may_overload_ ? widest_ : total_width();
        if (needed > std::ssize(units_)) too_few_cpus(fmt::format("the job has {} here", units_.size()));
    }

    void check_gpus() const {
        const long needed = long{placement_.gpus_per_rank} * (placement_.overload_allowed ? 1 : ranks());
        if (needed <= std::ssize(topology_.gpus)) return;
        fail("cannot give {} rank(s) {} GPU(s) each: the job has {} here{}", ranks(),
             placement_.gpus_per_rank, topology_.gpus.size(),
             placement_.gpus_per_rank <= std::ssize(topology_.gpus)
                 ? "; use fewer ranks, or --oversubscribe to share them"
                 : "");
    }

    /// The units of each object of a level, in the machine's order.
    std::vector<Indices> objects_at(Level level) const {
        std::vector<Indices> objects;
        std::map<int, std::size_t> places;
        for (int unit = 0; unit < std::ssize(units_); ++unit) {
            const auto place = places.try_emplace(units_[unit].object_at(level), objects.size()).first;
            if (place->second == objects.size()) objects.emplace_back();
            objects[place->second].push_back(unit);
        }
        return objects;
    }

    /// Gives the rank the least loaded of the candidates, if enough of them have at most that load.
    bool take(int rank, Indices candidates, int most_load) {
        std::erase_if(candidates, [&](int unit) { return load_[unit] > most_load; });
        if (std::ssize(candidates) < widths_[rank]) return false;
        std::stable_sort(candidates.begin(), candidates.end(),
                         [&](int a, int b) { return load_[a] < load_[b]; });
        candidates.resize(widths_[rank]);
        for (const int unit : candidates) ++load_[unit];
        taken_[rank] = std::move(candidates);
        return true;
    }

    void deal_units() {
        Level level = placement_.map_by == Level::kUnset ? bind_to_ : placement_.map_by;
        const bool fixed = placement_.ranks_per_object > 0;
        if (!fixed && !is_wide(level) && (widest_ > 1 || level == unit_level_)) level = Level::kNone;
        std::vector<Indices> objects = objects_at(level);
        const auto holds_a_rank = [this](const Indices& units) { return std::ssize(units) >= widest_; };
        if (placement_.map_by == Level::kUnset && std::none_of(objects.begin(), objects.end(), holds_a_rank))
            objects = objects_at(Level::kNone);
        std::size_t turn = 0;
        for (int rank = 0, most_load = 0; rank < ranks(); ++rank, ++turn) {
            if (fixed) turn = rank / placement_.ranks_per_object;
            const auto take_from_next_with_room = [&] {
                for (std::size_t skipped = 0; skipped < (fixed ? 1 : objects.size()); ++skipped) {
                    if (!take(rank, objects[(turn + skipped) % objects.size()], most_load)) continue;
                    turn += skipped;
                    return true;
                }
                return false;
            };
            while (!take_from_next_with_room()) {
                if (!may_overload_ || most_load > rank)
                    too_few_cpus(fmt::format("no {} has that many left", name_of(level)));
                ++most_load;
            }
        }
    }

    /// Only ranks that are alike in width change places.
    void sort_by_cpu() {
        for (int first = 0, last = 0; first < ranks(); first = last) {
            while (last < ranks() && widths_[last] == widths_[first]) ++last;
            std::sort(taken_.begin() + first, taken_.begin() + last);
        }
    }

    /// Ranks share cores wherever the rankfile says so.
    void take_slots() {
        const Level counted = placement_.hwthreads_as_cpus ? Level::kHwthread : Level::kCore;
        for (int rank = 0; rank < ranks(); ++rank) {
            std::vector<int>& cpus = shares_[rank].cpus;
            try {
                cpus = SlotList(requests_[rank].slots).cpus_on(topology_, counted);
            } catch (const Error& error) {
                fail("{}: {}", requests_[rank].origin, error.what());
            }
            for (int unit = 0; unit < std::ssize(units_); ++unit) {
                if (contains(cpus, units_[unit].cpu)) taken_[rank].push_back(unit);
            }
        }
    }

    /// The units that some ranks took, as the CPUs of the objects that are bound to.
    std::vector<int> cpus_around(const Indices& units) const {
        std::set<int> objects;
        for (const int unit : units) objects.insert(units_[unit].object_at(bind_to_));
        std::vector<int> cpus;
        for (const HardwareThread& thread : topology_.threads) {
            if (objects.contains(thread.object_at(bind_to_))) cpus.push_back(thread.cpu);
        }
        std::sort(cpus.begin(), cpus.end());
        return cpus;
    }

    static constexpr int kAttached = 0, kSameSocket = 1, kAnywhere = 2;

    int distance(const Gpu& gpu, const HardwareThread& thread) const {
        if (gpu.near.empty() || contains(gpu.near, thread.cpu)) return kAttached;
        const auto beside = [&](const HardwareThread& other) {
            return other.socket == thread.socket && contains(gpu.near, other.cpu);
        };
        return std::any_of(topology_.threads.begin(), topology_.threads.end(), beside) ? kSameSocket
                                                                                       : kAnywhere;
    }

    bool within(int reach, const Indices& gpus, const HardwareThread& thread) const {
        return std::any_of(gpus.begin(), gpus.end(),
                           [&](int gpu) { return distance(topology_.gpus[gpu], thread) <= reach; });
    }

    void deal_gpus() {
        std::size_t next = 0;
        for (RankResources& share : shares_) {
            for (int i = 0; i < placement_.gpus_per_rank; ++i)
                share.gpus.push_back(static_cast<int>(next++ % topology_.gpus.size()));
            std::sort(share.gpus.begin(), share.gpus.end());
        }
    }

    /// Empty if that would be all of them, or leave a threaded program no choice.
    std::vector<int> cpus_near(const Indices& gpus) const {
        std::vector<int> cpus;
        std::set<int> cores;
        for (const HardwareThread& thread : topology_.threads) {
            if (!within(kAttached, gpus, thread)) continue;
            cpus.push_back(thread.cpu);
            cores.insert(thread.core);
        }
        if (cpus.size() == topology_.threads.size() || cores.size() < 2) return {};
        std::sort(cpus.begin(), cpus.end());
        return cpus;
    }

    /// Every rank gets its pick of the near units before any rank takes far ones.
    void take_units_near_gpus() {
        const auto is_waiting = [](const Indices& units) { return units.empty(); };
        for (int most_load = 0; std::any_of(taken_.begin(), taken_.end(), is_waiting); ++most_load) {
            for (const int reach : {kAttached, kSameSocket, kAnywhere}) {
                for (int rank = 0; rank < ranks(); ++rank) {
                    if (!is_waiting(taken_[rank])) continue;
                    Indices candidates;
                    for (int unit = 0; unit < std::ssize(units_); ++unit) {
                        if (within(reach, shares_[rank].gpus, units_[unit])) candidates.push_back(unit);
                    }
                    take(rank, std::move(candidates), most_load);
                }
            }
        }
    }

    /// Likewise, every rank gets its pick of the near GPUs first.
    void take_gpus_near_units() {
        std::vector<int> users(topology_.gpus.size());
        long missing = long{ranks()} * placement_.gpus_per_rank;
        for (int most_users = 0; missing > 0; ++most_users) {
            for (const int reach : {kAttached, kSameSocket, kAnywhere}) {
                for (int rank = 0; rank < ranks(); ++rank) {
                    Indices& gpus = shares_[rank].gpus;
                    const Indices& units = taken_[rank];
                    for (int gpu = 0; gpu < std::ssize(users) && std::ssize(gpus) < placement_.gpus_per_rank;
                         ++gpu) {
                        const auto is_near = [&](int unit) { return within(reach, {gpu}, units_[unit]); };
                        if (users[gpu] > most_users || contains(gpus, gpu)) continue;
                        if (!units.empty() && std::none_of(units.begin(), units.end(), is_near)) continue;
                        gpus.insert(std::upper_bound(gpus.begin(), gpus.end(), gpu), gpu);
                        ++users[gpu];
                        --missing;
                    }
                }
            }
        }
    }

    const Topology& topology_;
    const Placement& placement_;
    Level unit_level_, bind_to_;
    Requests requests_;
    bool may_overload_;       ///< Ranks that float over a wide object may outnumber its cores.
    std::vector<int> widths_; ///< How many units each rank takes.
    int widest_ = 1;
    std::vector<HardwareThread> units_; ///< Each as its first thread.
    std::vector<int> load_;             ///< Ranks on each unit.
    std::vector<RankResources> shares_;
    std::vector<Indices> taken_; ///< Each rank's units.
};

} // namespace

bool binds_cpus(const Placement& placement, Requests ranks) {
    return is_level(binding_level(placement, ranks));
}

std::vector<RankResources> assign_shares(const Topology& topology, const Placement& placement,
                                         Requests ranks) {
    return Assignment(topology, placement, ranks).run();
}

} // namespace yasmin
