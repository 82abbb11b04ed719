#include "runtime/server/hosted_segment.hpp"

#include <bit>

#include "runtime/ipc/control_block.hpp"
#include "runtime/profile/page_recorder.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kFarthestAhead = 2 << 20;
constexpr std::size_t kShortestWalk = 128 << 10; // walks go on across blocks that are shorter
constexpr std::size_t kSmallestCache = 256;      // pages

// A kPages message: place.offset is the first page and count how many; token holds these three.
struct PageVerbs {
    PageMessage::Kind kind;
    Access access;
    PageMessage::Content content;
    std::uint8_t unused[5];
};

} // namespace

std::size_t cache_limit_in_pages() {
    static const std::size_t pages =
        std::max((settings().cache ? settings().cache : Budget::limit() / 4) / page_size(), kSmallestCache);
    return pages;
}

HostedSegment::HostedSegment(SegmentPlan plan, Fd file, Post& post, ReleaseHost& releases)
    : plan_(std::move(plan)),
      frames_(std::move(file), plan_.base),
      metadata_(plan_, frames_.file()),
      post_(post) {
    for (const Layout::Part& part : plan_.layout.parts) hosts_.push_back(part.host);
    std::sort(hosts_.begin(), hosts_.end());
    hosts_.erase(std::unique(hosts_.begin(), hosts_.end()), hosts_.end());
    if (plan_.kind == SCI_EXPLICIT || plan_.layout.size == 0) return;
    Pages::Shape shape{.pages = plan_.mapped_size() / page_size(),
                       .page_size = page_size(),
                       .longest_run = kMaxPayload / page_size()};
    const auto home_of = [this](std::uint64_t page) { return plan_.layout.home_of(page * page_size()).host; };
    PageProtocol::Actions& actions = *this;
    if (plan_.kind == SCI_RELEASE) {
        own_view_ = {nullptr, plan_.mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                     frames_.file().get()};
        madvise(own_view_.data(), own_view_.size(), MADV_DONTDUMP);
        madvise(own_view_.data(), own_view_.size(), MADV_NOHUGEPAGE);
        shape.self = post.own_host();
        shape.hosts = hosts_.back() + 1;
        shape.home_of = home_of;
        pages_ = &released_.emplace(plan_.id, shape, actions, own_view_.data(), releases);
    } else {
        shape.self = number_of(post.own_host());
        shape.hosts = hosts_.size();
        shape.home_of = [this, home_of](std::uint64_t page) { return number_of(home_of(page)); };
        pages_ = &coherent_.emplace(shape, actions);
    }
}

std::uint32_t HostedSegment::number_of(std::uint32_t host) const {
    return std::lower_bound(hosts_.begin(), hosts_.end(), host) - hosts_.begin();
}

/// A walk usually ends where a part does, and the next part is somebody else's work.
Run HostedSegment::prefetch_bounds(std::uint64_t page) const {
    const Layout& layout = plan_.layout;
    const std::uint64_t offset = page * page_size();
    const Layout::Extent extent = layout.extent_at(offset);
    if (layout.period < layout.size && layout.part_size(extent.member) < kShortestWalk)
        return {0, plan_.mapped_size() / page_size()};
    const std::uint64_t start = offset - offset % layout.period + layout.parts[extent.member].start;
    const std::uint64_t first = divide_up(start, page_size());
    return {first, divide_up(extent.end, page_size()) - first};
}

void HostedSegment::fetch(std::uint64_t offset, Access need, const View& rank) {
    const std::uint64_t page = offset / page_size();
    const bool was_on_its_way = pages_->is_on_its_way(page);
    pages_->want({page}, need);
    const std::size_t widest = std::min(kFarthestAhead / page_size(), cache_limit_in_pages() / 8);
    Prefetcher& prefetcher = prefetchers_.try_emplace(&rank, page_size(), widest).first->second;
    const auto want = [&](Run ahead) { pages_->want(ahead, need); };
    const Run bounds = prefetch_bounds(page);
    if (prefetcher.note({offset, need, was_on_its_way}, bounds, want) || was_on_its_way) return;
    if (need == Access::read && widest >= ScatterWatch::kBlock) want(scatter_.note(page, bounds));
}

PageMessage HostedSegment::page_message_in(const Message& message) {
    const auto verbs = std::bit_cast<PageVerbs>(message.token);
    return {verbs.kind, verbs.access, verbs.content, {message.place.offset, message.count}};
}

void HostedSegment::receive(std::uint32_t from_host, const Message& message, Bytes payload) {
    if (!coherent_) fail("a page message names a segment of another kind");
    coherent_->receive(number_of(from_host), page_message_in(message), payload);
}

void HostedSegment::send(std::uint32_t host, const PageMessage& message) {
    const std::size_t size =
        message.content == PageMessage::Content::bytes ? message.run.count * page_size() : 0;
    std::byte* payload = post_.compose(
        hosts_[host],
        {.kind = kPages,
         .count = static_cast<std::uint16_t>(message.run.count),
         .size = static_cast<std::uint32_t>(size),
         .place = {plan_.id, message.run.first},
         .token = std::bit_cast<std::uint64_t>(PageVerbs{message.kind, message.access, message.content})});
    if (size > 0) frames_.read(message.run.first * page_size(), {payload, size});
}

void HostedSegment::install(Run run, Bytes contents, Access access) {
    frames_.install(run.first * page_size(), run.count * page_size(), contents, access);
}

void HostedSegment::forbid_writes(Run run) {
    frames_.forbid_writes(run.first * page_size(), run.count * page_size());
    if (profile::page_recorder)
        profile::page_recorder->note_sealed({plan_.id, run.first * page_size()}, run.count * page_size(),
                                            frames_);
}

void HostedSegment::remove(Run run) { frames_.remove(run.first * page_size(), run.count * page_size()); }

} // namespace yasmin::runtime
