// Tells false sharing from true. The evidence is where each host's accesses faulted, and which bytes it
// changed while it had the page. Sharing is true if hosts use bytes that other hosts write.
#include <algorithm>
#include <bit>
#include <bitset>

#include "profiler/analysis/rules.hpp"
#include "runtime/include/yasmin.h"
#include "runtime/profile/trace_buffer.hpp"

namespace yasmin::profile {
namespace {

using Parts = std::bitset<PageChange::kParts>;

// A page keeps moving if it faults this often for each host that uses it.
constexpr double kMinFaultsPerHost = 4;
// Sharing is true if so many of the faults were for shared bytes. Fewer may be a last reading of the results.
constexpr double kMinTrueShare = 0.2;
constexpr std::size_t kWidestWord = 8;

struct Footprint {
    Parts stored;  // where writes faulted
    Parts changed; // empty if not seen
};

class SharingClassifier {
public:
    SharingClassifier(const SharedPage& page, std::uint64_t page_size, bool merges_writes)
        : page_(page), page_size_(page_size), merges_writes_(merges_writes) {
        for (const auto& [host, use] : page.users) {
            Footprint& footprint = footprints_.emplace_back();
            for (const FaultSample& sample : use->samples) {
                starts_.set(part_of(sample));
                if (sample.writes) footprint.stored.set(part_of(sample));
            }
            for (std::size_t part = 0; part < std::min(use->changed.size() * 8, PageChange::kParts); ++part)
                footprint.changed[part] = use->changed[part / 8] >> part % 8 & 1;
        }
    }

    Sharing classify() const {
        double faults = 0, true_faults = 0;
        bool written = false, all_seen = true;
        for (std::size_t user = 0; user < footprints_.size(); ++user) {
            const PageUse& use = *page_.users[user].second;
            const bool writes = footprints_[user].stored.any() || footprints_[user].changed.any();
            written |= writes;
            all_seen &= !writes || !use.changed.empty();
            faults += use.cost.count;
            true_faults += use.cost.count * true_share(user);
        }
        if (!written) return Sharing::none;
        if (true_faults >= kMinTrueShare * faults) return Sharing::true_sharing;
        return all_seen ? Sharing::false_sharing : Sharing::unknown;
    }

private:
    std::size_t part_of(const FaultSample& sample) const {
        return sample.offset * PageChange::kParts / page_size_ % PageChange::kParts;
    }

    /// A fault tells only an access's first byte. It is taken to reach as far as its alignment allows, or to
    /// where another access began.
    bool reaches(const FaultSample& sample, const Parts& parts) const {
        const std::size_t first = part_of(sample);
        const std::size_t width =
            page_size_ == PageChange::kParts ? std::size_t{1} << std::countr_zero(first | kWidestWord) : 1;
        for (std::size_t part = first; part < first + width && (part == first || !starts_[part]); ++part) {
            if (parts[part]) return true;
        }
        return false;
    }

    double true_share(std::size_t user) const {
        const Footprint& own = footprints_[user];
        Parts written_by_others;
        for (std::size_t other = 0; other < footprints_.size(); ++other) {
            if (other == user) continue;
            // Where writes are merged, what one host sees change may be another's doing.
            const Parts changed =
                merges_writes_ ? footprints_[other].changed & ~own.changed : footprints_[other].changed;
            if ((changed & own.changed).any()) return 1;
            written_by_others |= changed | footprints_[other].stored;
        }
        const std::vector<FaultSample>& samples = page_.users[user].second->samples;
        const auto shared = std::count_if(samples.begin(), samples.end(), [&](const FaultSample& sample) {
            return reaches(sample, written_by_others);
        });
        return static_cast<double>(shared) / static_cast<double>(std::max<std::size_t>(samples.size(), 1));
    }

    const SharedPage& page_;
    const std::uint64_t page_size_;
    const bool merges_writes_;
    std::vector<Footprint> footprints_; // as the page's users
    Parts starts_;
};

} // namespace

bool is_release(const Profile& profile, SegmentId segment) {
    return profile.segments.contains(segment) && profile.segments.at(segment).kind == SCI_RELEASE;
}

std::set<Rank> SharedPage::ranks() const {
    std::set<Rank> all;
    for (const auto& [host, use] : users) all.insert(use->ranks.begin(), use->ranks.end());
    return all;
}

std::vector<SharedPage> classify_pages(const Profile& profile) {
    std::vector<SharedPage> pages;
    for (const auto& [key, use] : profile.pages) {
        if (pages.empty() || pages.back().segment != key.segment || pages.back().page != key.page)
            pages.push_back({key.segment, key.page});
        pages.back().cost += use.cost;
        pages.back().users.emplace_back(key.host, &use);
    }
    for (SharedPage& page : pages) {
        const auto hosts = static_cast<double>(page.users.size());
        if (hosts < 2 || page.cost.count < kMinFaultsPerHost * hosts) continue;
        page.sharing =
            SharingClassifier(page, profile.page_size, is_release(profile, page.segment)).classify();
    }
    std::sort(pages.begin(), pages.end(), [](const SharedPage& one, const SharedPage& other) {
        return one.cost.seconds > other.cost.seconds;
    });
    return pages;
}

} // namespace yasmin::profile
