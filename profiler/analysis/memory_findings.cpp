// Findings about where data lies and how it is reached.
#include <fmt/core.h>

#include <algorithm>

#include "profiler/analysis/formatting.hpp"
#include "profiler/analysis/rules.hpp"

namespace yasmin::profile {
namespace {

constexpr std::uint64_t kMinFarPages = 16;
constexpr double kMaxFaultsPerPage = 2; // to read it, and to write it
constexpr double kMinSmallReads = 200, kLargestSmallRead = 256;

/// As in "node1 writes byte 0, and node2 reads byte 8".
std::string example_of(const Profile& profile, const SharedPage& page) {
    auto users = page.users;
    std::sort(users.begin(), users.end(), [](const auto& one, const auto& other) {
        return one.second->cost.count > other.second->cost.count;
    });
    const auto usual_access = [&](std::size_t user) {
        std::map<std::pair<bool, std::uint32_t>, int> counts;
        for (const FaultSample& sample : users[user].second->samples)
            ++counts[{sample.writes, sample.offset}];
        const auto usual =
            std::max_element(counts.begin(), counts.end(),
                             [](const auto& one, const auto& other) { return one.second <= other.second; });
        return fmt::format("{} mostly {} at byte {}", profile.hosts.at(users[user].first).name,
                           usual->first.first ? "writes" : "reads",
                           page.page * profile.page_size + usual->first.second);
    };
    return fmt::format("{}, and {}", usual_access(0), usual_access(1));
}

void add_sharing(const Profile& profile, const std::vector<const SharedPage*>& pages, bool is_false,
                 Findings& findings) {
    Finding finding{is_false ? Finding::Kind::false_sharing : Finding::Kind::bouncing_page};
    std::map<std::pair<SiteId, Activity>, Cost> lines;
    double faults = 0;
    for (const SharedPage* page : pages) {
        finding.seconds += page->cost.seconds;
        faults += page->cost.count;
        finding.ranks.merge(page->ranks());
        for (const auto& [host, use] : page->users) {
            const auto known =
                static_cast<double>(std::count_if(use->samples.begin(), use->samples.end(),
                                                  [](const FaultSample& sample) { return sample.site; }));
            for (const FaultSample& sample : use->samples) {
                if (sample.site)
                    lines[{sample.site, sample.writes ? Activity::write_fault : Activity::read_fault}] +=
                        {use->cost.count / known, 0, use->cost.seconds / known};
            }
        }
    }
    if (!findings.is_significant(finding)) return;
    const SharedPage& worst = *pages[0];
    finding.lines = costliest_first(lines);
    finding.text = fmt::format(
        "{} of {} {} moving between hosts, in {}, {}: {}.",
        pages.size() == 1 ? fmt::format("Page {}", worst.page)
                          : format_count(static_cast<double>(pages.size()), "page"),
        format_segment(profile, worst.segment), pages.size() == 1 ? "keeps" : "keep",
        format_count(faults, "fault"),
        is_false ? "though the hosts use different bytes" : "because they use bytes that others write",
        example_of(profile, worst));
    if (!is_false) {
        finding.cure =
            "Padding will not help: share less often. Work on a private copy and combine the results once, "
            "as with "
            "sci_reduce, or exchange more at a time. For a counter or a flag, sci_counter_next or "
            "sci_atomic_* on an "
            "SCI_EXPLICIT segment leaves the page where it is.";
    } else {
        finding.cure = fmt::format(
            "Work in private variables and store the result once, or give each rank's data pages of its own "
            "by "
            "padding it to a multiple of {} bytes.{}",
            profile.page_size,
            is_release(profile, worst.segment) ? ""
                                               : " If locks and barriers order all accesses, an SCI_RELEASE "
                                                 "segment lets hosts write to one page at once.");
    }
    findings.add(std::move(finding));
}

using Uses = std::vector<std::pair<UseKey, Use>>;

std::uint64_t span_of(const Use& use) {
    return use.last_page < use.first_page ? 0 : use.last_page - use.first_page + 1;
}

bool mostly_covers(const Use& other, const Use& use) {
    const Use common{
        {}, std::max(use.first_page, other.first_page), std::min(use.last_page, other.last_page)};
    return 2 * span_of(common) >= span_of(use);
}

/// One host is the only user of pages whose home is elsewhere, and it is no exchange: either the home has no
/// use for them, or it has only filled them for a host that works on next to nothing of its own.
bool is_far(const Profile& profile, const UseKey& key, const Use& use, const Uses& same_part,
            double own_faults) {
    const Host user = profile.host_of[key.rank], home = profile.host_of[key.home];
    if (user == home || span_of(use) < kMinFarPages) return false;
    bool home_uses_it = false;
    for (const auto& [other_key, other] : same_part) {
        const Host host = profile.host_of[other_key.rank];
        if (host == user || !mostly_covers(other, use)) continue;
        if (host != home && 4 * other.cost.count >= use.cost.count) return false;
        home_uses_it |= host == home;
    }
    const bool fetched_once = use.cost.count <= kMaxFaultsPerPage * static_cast<double>(span_of(use));
    return !home_uses_it || (fetched_once && 4 * own_faults < use.cost.count);
}

void add_far_data(const Profile& profile, SegmentId segment, const std::map<Rank, Uses>& by_home,
                  Findings& findings) {
    std::map<Rank, double> own_faults;
    for (const auto& [home, uses] : by_home) {
        for (const auto& [key, use] : uses) {
            if (profile.host_of[home] == profile.host_of[key.rank]) own_faults[key.rank] += use.cost.count;
        }
    }
    Finding finding{Finding::Kind::far_data};
    std::set<Rank> homes;
    Cost cost;
    for (const auto& [home, uses] : by_home) {
        for (const auto& [key, use] : uses) {
            if (!is_far(profile, key, use, uses, own_faults[key.rank])) continue;
            finding.ranks.insert(key.rank);
            homes.insert(home);
            cost += use.cost;
        }
    }
    finding.seconds = cost.seconds;
    if (!findings.is_significant(finding)) return;
    finding.lines = lines_where(profile, [&](const LineKey& line) {
        return is_fault(line.activity) && line.subject == segment && finding.ranks.contains(line.rank);
    });
    finding.text = fmt::format(
        "In {}, what {} on has its home on another host, with {}, which makes little use of it. Fetching it "
        "took {}{}.",
        format_segment(profile, segment),
        format_ranks(finding.ranks) + (finding.ranks.size() == 1 ? " works" : " work"), format_ranks(homes),
        format_count(cost.count, "fault"), cost.bytes > 0 ? " and " + format_bytes(cost.bytes) : "");
    finding.cure =
        "Make each rank the home of the data that it works on, and let it initialise that data itself. "
        "Divide the "
        "segment as the work is divided (sci_create_block_seg), or name the user in sci_heap_malloc.";
    findings.add(std::move(finding));
}

} // namespace

void find_shared_pages(const Profile& profile, const std::vector<SharedPage>& pages, Findings& findings) {
    std::map<SegmentId, double> balance; // above 0 if most of a segment's sharing is false
    for (const SharedPage& page : pages) {
        if (page.sharing == Sharing::false_sharing) balance[page.segment] += page.cost.seconds;
        if (page.sharing == Sharing::true_sharing) balance[page.segment] -= page.cost.seconds;
    }
    std::map<std::pair<SegmentId, bool>, std::vector<const SharedPage*>> groups;
    for (const SharedPage& page : pages) {
        if (page.sharing == Sharing::none) continue;
        const bool is_false = page.sharing == Sharing::unknown ? balance[page.segment] > 0
                                                               : page.sharing == Sharing::false_sharing;
        groups[{page.segment, is_false}].push_back(&page);
    }
    for (const auto& [key, group] : groups) add_sharing(profile, group, key.second, findings);
}

void find_far_data(const Profile& profile, Findings& findings) {
    std::map<SegmentId, std::map<Rank, Uses>> uses;
    for (const auto& [key, use] : profile.uses) uses[key.segment][key.home].emplace_back(key, use);
    for (const auto& [segment, by_home] : uses) add_far_data(profile, segment, by_home, findings);
}

void find_small_reads(const Profile& profile, Findings& findings) {
    const auto page = static_cast<double>(profile.page_size);
    std::map<std::pair<Activity, SegmentId>, std::map<SiteId, Cost>> reads;
    for (const auto& [key, cost] : profile.lines) {
        if (key.activity == Activity::get || key.activity == Activity::atomic ||
            key.activity == Activity::read_fault)
            reads[{key.activity, key.subject}][key.site] += cost;
    }
    for (auto& [key, sites] : reads) {
        const Activity activity = key.first;
        const SegmentId segment = key.second;
        Cost all;
        std::set<SiteId> small;
        for (const auto& [site, cost] : sites) {
            const double size = cost.bytes / cost.count;
            const bool is_small =
                is_fault(activity) ? size >= page / 2 && size <= 2 * page : size <= kLargestSmallRead;
            if (!is_small || cost.seconds == 0 || findings.mentions(site)) continue;
            small.insert(site);
            all += cost;
        }
        if (all.count < kMinSmallReads) continue;
        Finding finding{.kind = Finding::Kind::small_reads, .seconds = all.seconds};
        finding.lines = lines_where(profile, [&](const LineKey& line) {
            const bool wanted =
                line.activity == activity && line.subject == segment && small.contains(line.site);
            if (wanted) finding.ranks.insert(line.rank);
            return wanted;
        });
        if (!findings.is_significant(finding)) continue;
        const std::string where = format_segment(profile, segment),
                          each = format_time(all.seconds / all.count);
        if (is_fault(activity)) {
            finding.text = fmt::format(
                "About {} in {} followed no pattern that could be fetched ahead. Each waited {} for one "
                "page.",
                format_count(all.count, "load"), where, each);
            finding.cure =
                "Read in order of address, or copy the whole range with one sci_memcpy before using it.";
        } else {
            finding.text = fmt::format(
                "About {} of {} each went to other hosts' parts of {}, and each waited {} for its answer.",
                format_count(all.count, activity == Activity::get ? "read" : "fetching atomic"),
                format_bytes(all.bytes / all.count), where, each);
            finding.cure = activity == Activity::get
                               ? "Fetch a whole range with one sci_memcpy or shmem_getmem. If the words are "
                                 "scattered, start many reads "
                                 "with sci_memcpy_nb or shmem_get_nbi, and wait for all at once."
                               : "Claim or add more with each operation, or use OpenSHMEM's forms that fetch "
                                 "nothing or do not wait (_nbi).";
        }
        findings.add(std::move(finding));
    }
}

} // namespace yasmin::profile
