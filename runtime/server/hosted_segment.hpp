#pragma once

#include <map>
#include <optional>

#include "runtime/coherence/page_protocol.hpp"
#include "runtime/coherence/prefetcher.hpp"
#include "runtime/coherence/release/release_protocol.hpp"
#include "runtime/memory/frames.hpp"
#include "runtime/memory/metadata_area.hpp"
#include "runtime/server/post.hpp"

namespace yasmin::runtime {

/// A segment that spans hosts, as one host's server sees it: joins the page protocol to frames and messages.
class HostedSegment final : private PageProtocol::Actions {
public:
    HostedSegment(SegmentPlan plan, Fd file, Post& post, ReleaseHost& releases);

    const SegmentPlan& plan() const { return plan_; }
    const MetadataArea& metadata() const { return metadata_; }
    Frames& frames() { return frames_; }
    bool contains(std::uintptr_t address) const { return address - plan_.base < plan_.mapped_size(); }

    bool has_host(std::uint32_t host) const { return std::binary_search(hosts_.begin(), hosts_.end(), host); }

    /// An explicit segment is not, and has no protocol.
    bool is_paged() const { return pages_ != nullptr; }
    Pages& pages() { return *pages_; }
    /// Null for a segment of another kind.
    ReleaseProtocol* released() { return released_ ? &*released_ : nullptr; }

    static PageMessage page_message_in(const Message& message);
    void receive(std::uint32_t from_host, const Message& message, Bytes payload);
    /// Asks for the page of the byte that a rank has faulted on, and for those that it seems to be heading
    /// for.
    void fetch(std::uint64_t offset, Access need, const View& rank);
    void offer(std::uint64_t page, std::uint32_t to_host) {
        pages_->offer(page, released_ ? to_host : number_of(to_host));
    }

private:
    void send(std::uint32_t host, const PageMessage& message) override;
    void install(Run run, Bytes contents, Access access) override;
    void forbid_writes(Run run) override;
    void remove(Run run) override;

    /// The coherent protocol numbers only the hosts that the segment has.
    std::uint32_t number_of(std::uint32_t host) const;
    Run prefetch_bounds(std::uint64_t page) const;

    const SegmentPlan plan_;
    Frames frames_;
    MetadataArea metadata_;
    Post& post_;
    std::vector<std::uint32_t> hosts_; // sorted
    Mapping own_view_;                 // only the release protocol needs one
    std::optional<PageProtocol> coherent_;
    std::optional<ReleaseProtocol> released_;
    Pages* pages_ = nullptr; // one of those two
    std::map<const View*, Prefetcher> prefetchers_;
    ScatterWatch scatter_;
};

using HostedSegments = std::map<Id, HostedSegment>;

/// The most pages with a home elsewhere that this host may hold.
std::size_t cache_limit_in_pages();

} // namespace yasmin::runtime
