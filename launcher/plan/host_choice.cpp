#include "launcher/plan/host_choice.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "hostfiles/hostfile.hpp"
#include "hostfiles/text_file.hpp"

namespace yasmin {
namespace {

/// A list, and what its origin means for hosts that have no count.
struct Source {
    HostList hosts;
    bool uncounted_mean_cores = false;
    bool is_allocation = false;
};

struct Hostfile {
    HostList hosts;
    HostGroups groups;
};

class Chooser {
public:
    Chooser(const Options& options, const HostContext& context)
        : options_(options),
          context_(context),
          allocation_(context.allocation ? &*context.allocation : nullptr),
          job_choice_(options.hosts.given() || allocation_ ? options.hosts : options.default_hosts) {}

    AvailableHosts choose() {
        AvailableHosts available{.limited_by_allocation = allocation_ && !options_.oversubscribe};
        excluded_ = excluded_hosts();
        if (!options_.rankfile.empty()) available.rankfile = rankfile();
        const bool all_have_own = all_have_own_hosts();
        for (const ProgramOptions& program : options_.programs) {
            available.own.emplace_back();
            if (!program.hosts.given()) continue;
            HostChoice choice = program.hosts;
            if (choice.file.empty()) choice.file = options_.hosts.file;
            available.own.back() = apply_limits(listed(choice), program.ranks);
        }
        if (available.rankfile && !available.rankfile->hosts.empty() && !all_have_own &&
            !options_.hosts.given() && !allocation_ && !available.own[0]) {
            available.shared = apply_limits(with_default_hosts(available.rankfile->hosts), ranks_wanted());
        } else if (job_choice_.given() && !all_have_own) {
            available.shared = apply_limits(listed(job_choice_), ranks_wanted());
        } else if (allocation_ && !all_have_own) {
            available.shared =
                apply_limits({.hosts = allocation_->hosts, .is_allocation = true}, ranks_wanted());
            const bool as_granted =
                available.shared.slots() == allocation_->hosts.slots() && !options_.slots_per_host;
            if (as_granted) available.default_ranks = allocation_->ranks;
        } else if (available.own[0] && !all_have_own) {
            available.shared = *available.own[0];
        } else if (!all_have_own) {
            HostList here;
            here.add({.name = context_.this_host});
            available.shared = apply_limits({std::move(here), true}, ranks_wanted());
            if (options_.personality == Personality::kMpich && options_.programs.size() == 1 &&
                !slots_are_chosen())
                available.default_ranks = 1;
        }
        return available;
    }

private:
    bool all_have_own_hosts() const {
        return std::all_of(options_.programs.begin(), options_.programs.end(),
                           [](const ProgramOptions& program) { return program.hosts.given(); });
    }

    bool slots_are_chosen() const { return options_.slots_per_host || options_.placement.ranks_per_object; }

    /// 0 if some program takes every slot.
    int ranks_wanted() const {
        long ranks = 0;
        for (const ProgramOptions& program : options_.programs) {
            if (!program.ranks) return 0;
            ranks += program.ranks;
        }
        return static_cast<int>(std::min<long>(ranks, kMaxRanks));
    }

    /// Standard input can be read only once.
    const Hostfile& hostfile(const std::string& path) {
        const auto [entry, is_new] = files_.try_emplace(path);
        Hostfile& file = entry->second;
        if (is_new) file.hosts = read_hostfile(path, &file.groups);
        return file;
    }

    Rankfile rankfile() const {
        Rankfile file = read_rankfile(options_.rankfile);
        if (!allocation_) return file;
        file.rename_hosts([this](const Host& host) {
            const Host* found = find_granted(host);
            return found ? found->name : host.name;
        });
        return file;
    }

    /// A rankfile's own hosts need no list. Those that the default one has get its settings.
    Source with_default_hosts(const HostList& named) {
        Source source = job_choice_.given() ? listed(job_choice_) : Source{};
        for (const Host& host : named) {
            if (!source.hosts.match(host.name)) source.hosts.add(host);
        }
        return source;
    }

    /// --exclude holds for the whole job, so a group stands for its hosts in every hostfile that has it.
    HostList excluded_hosts() {
        if (options_.excluded_hosts.empty()) return {};
        HostGroups groups;
        const auto add_groups_of = [&](const HostChoice& choice) {
            if (choice.file.empty()) return;
            for (const auto& [name, members] : hostfile(choice.file).groups) {
                HostList& all = groups[name];
                for (const Host& host : members) all.put({.name = host.name});
            }
        };
        if (!all_have_own_hosts() || options_.hosts.given()) add_groups_of(job_choice_);
        for (const ProgramOptions& program : options_.programs) add_groups_of(program.hosts);
        const HostList named = parse_list("--exclude", options_.excluded_hosts, groups);
        HostList excluded = named;
        for (const Host& host : named) {
            if (const Host* found = allocation_ ? find_granted(host) : nullptr)
                excluded.put({.name = found->name});
        }
        return excluded;
    }

    Source listed(const HostChoice& choice) {
        if (choice.booted && !choice.file.empty())
            fail("--booted and -f both name the hosts; use one of them");
        if (choice.booted) return {pick(choice.list, {context_.booted_hosts()}, "the booted hosts")};
        if (choice.file.empty()) return {parse_list("-H", choice.list, {})};
        return {pick(choice.list, hostfile(choice.file), choice.file),
                options_.personality == Personality::kOpenMpi};
    }

    static HostList parse_list(const char* option, const std::string& list, const HostGroups& groups) {
        return with_origin(option, [&] { return parse_host_list(list, groups); });
    }

    HostList pick(const std::string& list, const Hostfile& from, const std::string& origin) const {
        if (list.empty()) return from.hosts;
        const bool name_is_one_slot =
            options_.personality == Personality::kOpenMpi && !ranks_wanted() && from.groups.empty();
        const HostList names = parse_list("-H", list, from.groups);
        HostList picked;
        for (const Host& wanted : names) {
            const Host* found = from.hosts.match(wanted.name);
            if (!found) fail("-H: {} is not among the hosts of {}", wanted.name, origin);
            Host host = *found;
            if (wanted.counted || name_is_one_slot) host.slots = wanted.slots;
            if (!wanted.user.empty()) host.user = wanted.user;
            host.counted |= wanted.counted || name_is_one_slot;
            picked.put(std::move(host));
        }
        if (picked.size() == names.size()) picked.set_mentions(names.mentions());
        return picked;
    }

    /// Under the allocation's name for it, which is the one that the manager's starter knows.
    const Host* find_granted(const Host& host) const {
        const std::string& name = host.name == "localhost" ? context_.this_host : host.name;
        const Host* found = allocation_->hosts.match(name);
        return found || !context_.managers_name ? found
                                                : allocation_->hosts.match(context_.managers_name(name));
    }

    const Host& granted(const Host& host) const {
        const Host* found = find_granted(host);
        if (!found) fail("{} is not in this job's allocation", host.name);
        return *found;
    }

    /// The level whose objects decide a host's slots, if any.
    Level level_to_count(const Host& host, const Source& source) const {
        const Placement& placement = options_.placement;
        if (options_.slots_per_host > 0 || options_.rank_per_line || !options_.rankfile.empty())
            return Level::kUnset;
        if (placement.ranks_per_object) return placement.map_by;
        const bool by_cores = options_.slots_per_host == Options::kSlotPerCore ||
                              (source.uncounted_mean_cores && !host.counted && !allocation_);
        return !by_cores ? Level::kUnset : placement.hwthreads_as_cpus ? Level::kHwthread : Level::kCore;
    }

    /// Counting takes a login to each host, so it stops at those that a job of known size cannot reach.
    void count_slots(std::vector<Host>& hosts, const Source& source, int ranks) const {
        const Placement& placement = options_.placement;
        const std::size_t reach = ranks ? std::min<std::size_t>(ranks, hosts.size()) : hosts.size();
        std::vector<Host> asked;
        Level level = Level::kUnset;
        for (std::size_t i = 0; i < reach; ++i) {
            if (level_to_count(hosts[i], source) == Level::kUnset) continue;
            level = level_to_count(hosts[i], source);
            asked.push_back(hosts[i]);
        }
        if (asked.empty()) return;
        const std::vector<int> counts = context_.count_objects(asked, level);
        int narrowest = kMaxCpus;
        for (const ProgramOptions& program : options_.programs)
            narrowest = std::min(narrowest, options_.cores_of(program));
        for (std::size_t i = 0, answer = 0; i < reach; ++i) {
            if (level_to_count(hosts[i], source) == Level::kUnset) continue;
            const long objects = counts.at(answer++);
            const long slots =
                placement.ranks_per_object ? objects * placement.ranks_per_object : objects / narrowest;
            if (!placement.ranks_per_object) hosts[i].cores = static_cast<int>(objects);
            hosts[i].slots = static_cast<int>(
                std::clamp<long>(slots, 1, hosts[i].max_slots ? hosts[i].max_slots : kMaxRanks));
        }
    }

    /// Empty if ranks are to fill one host after another.
    std::vector<Mention> order_of(const Source& source) const {
        const Placement& placement = options_.placement;
        bool in_order = options_.personality == Personality::kMpich;
        if (source.is_allocation) {
            in_order |= allocation_->in_order && placement.map_by != Level::kNone;
            in_order &= !options_.slots_per_host;
        }
        in_order &= !placement.across_hosts && !placement.ranks_per_object &&
                    options_.slots_per_host != Options::kSlotPerCore;
        if (!in_order && !options_.rank_per_line) return {};

        std::vector<Mention> order = source.hosts.mentions();
        for (Mention& mention : order) {
            if (options_.rank_per_line) mention.slots = mention.lines;
            if (options_.slots_per_host > 0) mention.slots = options_.slots_per_host;
        }
        return order;
    }

    /// For --ppn N and --map-by seq, which take no notice of the counts in the list.
    void override_slots(std::vector<Host>& hosts, const std::vector<Mention>& order) const {
        if (options_.slots_per_host <= 0 && !options_.rank_per_line) return;
        for (Host& host : hosts) host.slots = order.empty() ? options_.slots_per_host : 0;
        for (const Mention& mention : order) {
            int& slots = hosts[mention.host].slots;
            slots = std::min(slots + mention.slots, kMaxRanks + 1);
        }
    }

    HostList apply_limits(Source source, int ranks) const {
        source.hosts.remove(excluded_);
        if (source.hosts.empty() && !excluded_.empty()) fail("--exclude leaves no hosts");
        std::vector<Mention> order = order_of(source);
        std::vector<Host> hosts = source.hosts.release();
        if (allocation_) {
            for (Host& host : hosts) host.name = granted(host).name;
        }
        count_slots(hosts, source, ranks);
        override_slots(hosts, order);

        HostList limited;
        limited.reserve(hosts.size());
        std::vector<int> places; // two names may be one to the allocation
        for (Host& host : hosts) {
            if (allocation_ && !options_.oversubscribe) {
                const int room =
                    slots_are_chosen() ? std::max(host.slots, granted(host).slots) : granted(host).slots;
                if (host.slots > room && !ranks) {
                    fail("{} is listed with {} slots, but the allocation has {} there; use --oversubscribe",
                         host.name, host.slots, room);
                }
                host.slots = std::min(host.slots, room);
                host.max_slots = host.max_slots ? std::min(host.max_slots, room) : room;
            }
            if (options_.forbid_oversubscribe) host.max_slots = host.slots;
            places.push_back(limited.add(std::move(host)));
        }
        for (Mention& mention : order) mention.host = places[mention.host];
        limited.set_mentions(std::move(order));
        return limited;
    }

    const Options& options_;
    const HostContext& context_;
    const Allocation* allocation_;
    const HostChoice& job_choice_;
    std::map<std::string, Hostfile> files_;
    HostList excluded_;
};

} // namespace

AvailableHosts choose_hosts(const Options& options, const HostContext& context) {
    return Chooser(options, context).choose();
}

} // namespace yasmin
