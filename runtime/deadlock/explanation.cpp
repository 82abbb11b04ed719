#include "runtime/deadlock/explanation.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace yasmin::runtime::deadlock {
namespace {

using Kind = Awaited::Kind;
using Ranks = std::set<int>;
using Thread = RankWaits::Thread;

constexpr std::size_t kMostLinesOfAKind = 8, kMostInCycle = 8, kMostRanksText = 100;

constexpr const char
    *kTakenTwice = "locks are not recursive: unlock it before taking it again",
    *kLeftLocked = "a lock stays locked when its holder ends: unlock it on every path",
    *kNotZeroed = "a lock must start as zeroes: take its memory from sci_heap_calloc, or clear it",
    *kNotSignalled = "a signal wakes only those who wait already: test the condition, under the mutex, first",
    *kCountTooHigh = "the count of a BARRIER or GETSUB must not exceed the number of workers that reach it",
    *kNotRunning =
        "a rank runs posted calls only in sci_post and collective calls: do not post while it waits for you "
        "elsewhere",
    *kNotCollective = "all members of a group must make its collective calls, in the same order";

std::string named(const Ranks& ranks) {
    std::string list = as_ranges(std::vector(ranks.begin(), ranks.end()));
    if (list.size() > kMostRanksText)
        list =
            fmt::format("{},... ({} in all)", list.substr(0, list.rfind(',', kMostRanksText)), ranks.size());
    return (ranks.size() == 1 ? "rank " : "ranks ") + list;
}

const char* verb(const Ranks& ranks, const char* singular, const char* plural) {
    return ranks.size() == 1 ? singular : plural;
}

class Explainer {
public:
    explicit Explainer(std::span<const RankWaits> ranks) : ranks_(ranks) {
        for (const RankWaits& rank : ranks) {
            for (const auto& [lock, thread] : rank.held)
                holders_[lock].push_back({&rank, find(rank, thread)});
            for (const auto& [group, steps] : rank.group_steps) members_[group][steps].insert(rank.rank);
            if (rank.has_finished) finished_.insert(rank.rank);
        }
    }

    std::vector<std::string> lines() {
        for (const RankWaits& rank : ranks_) {
            for (const Thread& thread : rank.threads) add({&rank, &thread});
        }
        std::vector<std::string> text;
        for (const Kind kind :
             {Kind::lock, Kind::condition, Kind::variable, Kind::room, Kind::collective, Kind::thread})
            print(kind, text);
        if (!finished_.empty())
            text.push_back(fmt::format("{} {} finished", named(finished_), verb(finished_, "has", "have")));
        if (const std::string cycle = find_cycle(); !cycle.empty()) text.push_back(cycle);
        // Collective calls are mostly held up by the other waits.
        if (lines_.size() == lines_.count(Kind::collective) + lines_.count(Kind::thread))
            advice_.insert(kNotCollective);
        text.insert(text.end(), advice_.begin(), advice_.end());
        return text;
    }

private:
    /// A thread of the job. `thread` is null if it is in no wait of the library.
    struct Who {
        const RankWaits* rank;
        const Thread* thread;

        bool has_ended() const { return !thread && !rank->has_other_threads; }
        bool has_finished() const {
            return thread && rank->has_finished && thread->awaited.kind == Kind::collective;
        }
    };
    /// Waits that read alike share a line.
    struct Line {
        Ranks ranks;
        std::size_t threads = 0;
        bool has_whole_ranks = true;
        std::set<std::uint64_t> addresses;

        void merge(const Line& other) {
            ranks.insert(other.ranks.begin(), other.ranks.end());
            threads += other.threads;
            has_whole_ranks &= other.has_whole_ranks;
            addresses.insert(other.addresses.begin(), other.addresses.end());
        }
    };
    struct Wording {
        std::string call, ending;
        std::uint64_t address = 0;

        auto operator<=>(const Wording&) const = default;
    };
    using Lines = std::map<Wording, Line>;

    static const Thread* find(const RankWaits& rank, std::uint64_t self) {
        const auto found = std::ranges::find(rank.threads, self, &Thread::self);
        return found == rank.threads.end() ? nullptr : &*found;
    }

    static bool is_among(Who who, const std::vector<Who>& others) {
        return std::ranges::count(others, who.thread, &Who::thread) > 0;
    }

    std::vector<Who> holders_for(Who waiter) const {
        const auto found = holders_.find(waiter.thread->awaited.object);
        if (waiter.thread->awaited.kind != Kind::lock || found == holders_.end()) return {};
        std::vector<Who> holders = found->second;
        if (waiter.thread->is_private)
            std::erase_if(holders, [&](Who who) { return who.rank != waiter.rank; });
        return holders;
    }

    std::string about_lock(Who waiter) {
        const std::vector<Who> holders = holders_for(waiter);
        if (holders.empty()) return advice_.insert(kNotZeroed), ", which no rank is known to hold";
        if (is_among(waiter, holders))
            return advice_.insert(kTakenTwice), ", which the same thread holds already";
        Ranks all, finished, ended;
        for (const Who holder : holders) {
            all.insert(holder.rank->rank);
            if (holder.has_finished()) finished.insert(holder.rank->rank);
            if (holder.has_ended()) ended.insert(holder.rank->rank);
        }
        if (!finished.empty() || !ended.empty()) advice_.insert(kLeftLocked);
        if (!finished.empty())
            return fmt::format(", which {} {} finished without unlocking", named(finished),
                               verb(finished, "has", "have"));
        if (!ended.empty()) return fmt::format(", which a thread of {} held when it ended", named(ended));
        if (all == Ranks{waiter.rank->rank}) return ", which another thread of the same rank holds";
        return fmt::format(", which {} {}", named(all), verb(all, "holds", "hold"));
    }

    const std::string& about_collective(Who waiter) {
        const std::uint64_t group = waiter.thread->awaited.object;
        const auto own = waiter.rank->group_steps.find(group);
        const std::uint64_t steps = own == waiter.rank->group_steps.end() ? 0 : own->second;
        const auto [known, is_new] = late_members_.try_emplace({group, steps});
        if (!is_new) return known->second;
        Ranks late;
        for (const auto& [their_steps, ranks] : members_[group]) {
            if (their_steps < steps) late.insert(ranks.begin(), ranks.end());
        }
        if (!late.empty())
            known->second = fmt::format(", which {} {} not reached", named(late), verb(late, "has", "have"));
        return known->second;
    }

    void add(Who waiter) {
        if (waiter.has_finished()) return;
        const auto [kind, object] = waiter.thread->awaited;
        const bool counts_workers = waiter.thread->call == "BARRIER" || waiter.thread->call == "GETSUB";
        if (kind == Kind::condition) advice_.insert(counts_workers ? kCountTooHigh : kNotSignalled);
        if (kind == Kind::room) advice_.insert(kNotRunning);
        const std::string ending = kind == Kind::lock         ? about_lock(waiter)
                                   : kind == Kind::collective ? about_collective(waiter)
                                   : kind == Kind::room
                                       ? fmt::format(" for rank {} to run the calls posted to it", object)
                                       : "";
        lines_[kind][{waiter.thread->call, ending, has_address(kind) ? object : 0}].merge(
            {{waiter.rank->rank}, 1, waiter.rank->threads.size() == 1, {object}});
    }

    static bool has_address(Kind kind) {
        return kind == Kind::lock || kind == Kind::condition || kind == Kind::variable;
    }

    /// If there are too many lines, those that differ only in the address become one.
    static Lines folded(const Lines& lines) {
        if (lines.size() <= kMostLinesOfAKind) return lines;
        Lines fewer;
        for (const auto& [wording, line] : lines) fewer[{wording.call, wording.ending}].merge(line);
        return fewer;
    }

    static std::string subject_of(const Line& line) {
        if (line.has_whole_ranks) return named(line.ranks) + verb(line.ranks, " waits", " wait");
        return line.threads == 1 ? fmt::format("a thread of {} waits", named(line.ranks))
                                 : fmt::format("{} threads of {} wait", line.threads, named(line.ranks));
    }

    static std::string object_of(Kind kind, const Line& line) {
        if (!has_address(kind)) return "";
        const char* noun = kind == Kind::lock        ? "lock"
                           : kind == Kind::condition ? "condition variable"
                                                     : "variable";
        const std::size_t more = line.addresses.size() - 1;
        return fmt::format(" for the {} at {:#x}{}", noun, *line.addresses.begin(),
                           more ? " and " + counted(more, "other") : "");
    }

    void print(Kind kind, std::vector<std::string>& text) const {
        if (!lines_.contains(kind)) return;
        const Lines lines = folded(lines_.at(kind));
        std::vector<std::pair<Wording, Line>> sorted(lines.begin(), lines.end());
        std::ranges::stable_sort(sorted, {}, [](const auto& entry) { return *entry.second.ranks.begin(); });
        Ranks left_out;
        for (std::size_t i = 0; i < sorted.size(); ++i) {
            const auto& [wording, line] = sorted[i];
            if (i >= kMostLinesOfAKind) {
                left_out.insert(line.ranks.begin(), line.ranks.end());
                continue;
            }
            text.push_back(fmt::format("{} in {}{}{}", subject_of(line), wording.call, object_of(kind, line),
                                       wording.ending));
        }
        if (!left_out.empty()) text.push_back("and more such waits in " + named(left_out));
    }

    /// A depth-first search of the graph in which a thread leads to the holders of the lock that it waits
    /// for. One that holds that lock itself leads nowhere, as no order of locking would cure it.
    std::string find_cycle() const {
        std::map<const Thread*, bool> is_on_path;
        std::vector<std::pair<Who, std::vector<Who>>> path; // each with the holders still to follow
        const auto visit = [&](Who who) {
            if (!who.thread || !is_on_path.try_emplace(who.thread, true).second) return;
            std::vector<Who> holders = holders_for(who);
            if (is_among(who, holders)) holders.clear();
            path.emplace_back(who, std::move(holders));
        };
        for (const RankWaits& rank : ranks_) {
            for (const Thread& thread : rank.threads) {
                for (visit({&rank, &thread}); !path.empty();) {
                    auto& [waiter, holders] = path.back();
                    if (holders.empty()) {
                        is_on_path[waiter.thread] = false;
                        path.pop_back();
                        continue;
                    }
                    const Who next = holders.back();
                    holders.pop_back();
                    const auto seen = is_on_path.find(next.thread);
                    if (seen != is_on_path.end() && seen->second) return describe_cycle(path, next);
                    visit(next);
                }
            }
        }
        return "";
    }

    static std::string describe_cycle(std::span<const std::pair<Who, std::vector<Who>>> path, Who first) {
        while (path.front().first.thread != first.thread) path = path.subspan(1);
        std::string ranks;
        bool is_within_rank = true;
        for (std::size_t i = 0; i < path.size(); ++i) {
            if (i <= kMostInCycle)
                ranks += i < kMostInCycle ? fmt::format("{} -> ", path[i].first.rank->rank) : "... -> ";
            is_within_rank &= path[i].first.rank == first.rank;
        }
        const std::string who = is_within_rank
                                    ? fmt::format("{} threads of rank {}", path.size(), first.rank->rank)
                                    : fmt::format("ranks {}{}", ranks, first.rank->rank);
        return who + " form a cycle: take locks in the same order everywhere";
    }

    std::span<const RankWaits> ranks_;
    std::map<std::uint64_t, std::vector<Who>> holders_;               // by address
    std::map<std::uint64_t, std::map<std::uint64_t, Ranks>> members_; // by group and steps
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> late_members_;
    Ranks finished_;
    std::map<Kind, Lines> lines_;
    std::set<std::string> advice_;
};

} // namespace

std::vector<std::string> explain(std::span<const RankWaits> ranks) { return Explainer(ranks).lines(); }

} // namespace yasmin::runtime::deadlock
