// ReleasePages as seen by a host that uses pages whose home is elsewhere. home.cpp has the rest.
#include "runtime/dsm/release/diff.hpp"
#include "runtime/dsm/release/release_pages.hpp"
#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {
namespace {

// A host that has been a page's only writer for this many releases claims it when it next writes.
constexpr std::uint8_t kStreakToClaim = 2;
constexpr std::size_t kMostSpareTwins = 1024;

} // namespace

ReleasePages::ReleasePages(const Context& context, ReleaseHost& host)
    : Pages(context),
      frames_(memory_.data()),
      host_(host),
      table_(longest_run_,
             [this](std::uint64_t page) {
                 const Host manager = first_home_of(page);
                 return Page{.manager = manager, .at_home = manager == self_, .home = manager};
             }),
      diff_(longest_diff(page_size_)),
      snapshot_(page_size_),
      zeroes_(page_size_) {
    host_.segments_[id_] = this;
}

ReleasePages::~ReleasePages() {
    host_.segments_.erase(id_);
    host_.count_unreleased(-std::ssize(twins_) - std::ssize(pushed_));
    host_.refreshing_ -= refreshing_;
    host_.adopted_ -= adopted_;
    for (const auto& [block, waiting] : early_) {
        for (const Early& early : waiting) host_.finish_part(early.batch);
    }
}

void ReleasePages::unpin(std::uint64_t number, Access level) {
    Page& page = table_[number];
    YASMIN_INVARIANT(page.pins[level] > 0);
    --page.pins[level];
    page.contested &= page.pins.any();
}

void ReleasePages::request(Run pages, Access level) {
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.access >= level || page.requested != Access::none) return;
        page.at_home ? use_at_home(run, page, level) : request_copy(run, page, level);
    });
}

void ReleasePages::request_copy(Run run, Page& page, Access level) {
    const bool may_adopt =
        level == Access::write && (page.manager == self_ || host_.adopted_ < host_.most_adopted_);
    if (may_adopt && page.streak >= kStreakToClaim) {
        page.streak = 0;
        fetch(Wish::home, run, page, level);
    } else if (page.access == Access::none) {
        fetch(may_adopt ? Wish::first_touch : Wish::copy, run, page, level);
    } else {
        make_twins(run, page, frames_of(run));
    }
}

void ReleasePages::fetch(Wish wish, Run run, Page& page, Access level) {
    page.requested = level;
    page.manager == self_ ? forward(wish, self_, run, page)
                          : outbox_.send(page.manager, message_of(msg::Fetch{range_of(run), wish}));
}

void ReleasePages::receive(Host from, const Message& message, Bytes contents) {
    using namespace msg;
    const auto take_each_run = [&](const auto& body) {
        const Run pages = checked_run(body.pages, contents);
        table_.for_each_run(
            pages, [&](Run run, Page& page) { take(from, body, run, page, slice(contents, pages, run)); });
        if (message.kind == HomeTransfer::kKind) serve_early(pages);
        events_.on_arrival(id_, pages, contents.size());
        notify(pages);
    };
    if (!dispatch<Fetch, ForwardedFetch, PageCopy, HomeTransfer, CopyPush>(message, take_each_run))
        fail("a page message names a segment of another kind");
}

Access ReleasePages::end_request(Page& page) {
    if (page.requested == Access::none) fail("a page came that was not asked for");
    return std::exchange(page.requested, Access::none);
}

void ReleasePages::take(Host, const msg::CopyPush&, Run run, Page& page, Bytes contents) {
    if (!page.at_home && page.requested == Access::none) take_copy(run, page, contents, Access::write);
}

void ReleasePages::take(Host, const msg::PageCopy&, Run run, Page& page, Bytes contents) {
    const Access level = end_request(page);
    if (!std::exchange(page.overtaken, false)) {
        take_copy(run, page, contents, level);
        end_refresh(run, page);
    } else if (page.refreshing) {
        fetch(Wish::copy, run, page, level);
    }
}

/// Threads may be using a copy that is here, so it is brought up to date in place.
void ReleasePages::take_copy(Run run, Page& page, Bytes contents, Access level) {
    if (page.access == Access::none) {
        memory_.install(run, contents, level);
        copies_ += run.count;
        page.access = Access::read;
    } else {
        for (std::uint64_t i = 0; i < run.count; ++i) {
            const Bytes fresh = contents.empty() ? zeroes_ : contents.subspan(i * page_size_, page_size_);
            const std::span<std::byte> frame = frames_of({run.first + i});
            std::byte* const old = page.has_twin() ? twins_.at(run.first + i).get() : frame.data();
            if (page.has_twin()) apply_diff(Bytes(diff_).first(make_diff(fresh, old, diff_.data())), frame);
            copy_bytes(old, fresh);
        }
    }
    if (level == Access::write && !page.at_home && !page.has_twin()) make_twins(run, page, contents);
}

void ReleasePages::end_refresh(Run run, Page& page) {
    if (!std::exchange(page.refreshing, false)) return;
    refreshing_ -= run.count;
    host_.refreshing_ -= run.count;
}

void ReleasePages::make_twins(Run run, Page& page, Bytes contents) {
    for (std::uint64_t i = 0; i < run.count; ++i) {
        if (spare_twins_.empty()) spare_twins_.emplace_back(new std::byte[page_size_]);
        const Twin& twin = twins_[run.first + i] = std::move(spare_twins_.back());
        spare_twins_.pop_back();
        copy_bytes(twin.get(), contents.empty() ? zeroes_ : contents.subspan(i * page_size_, page_size_));
    }
    page.access = Access::write;
    host_.count_unreleased(static_cast<std::ptrdiff_t>(run.count));
}

void ReleasePages::send_changes(std::uint64_t number, Page& page, Bytes now, const Twin& twin) {
    const std::uint32_t size = make_diff(now, twin.get(), diff_.data());
    if (size == 0) return;
    const bool forwarded = page.manager == self_;
    host_.queue_diff(forwarded ? page.home : page.manager, {id_, number, size, forwarded},
                     Bytes(diff_).first(size));
    host_.note_written(id_, {number});
    page.overtaken =
        page.requested != Access::none; // merging an answer that lacks these changes would undo them
    if (page.streak < kStreakToClaim) ++page.streak;
}

void ReleasePages::stop_writing(Run run) {
    memory_.write_protect(run);
    for (std::uint64_t number = run.first; number < run.end(); ++number) {
        Twin twin = std::move(twins_.extract(number).mapped());
        send_changes(number, table_[number], frames_of({number}), twin);
        table_[number].access = Access::read;
        if (spare_twins_.size() < kMostSpareTwins) spare_twins_.push_back(std::move(twin));
    }
    host_.count_unreleased(-static_cast<std::ptrdiff_t>(run.count));
}

/// Leaves out the pages that a thread has only just been allowed to write.
void ReleasePages::stop_writing_within(Run pages) {
    for (auto next = twins_.lower_bound(pages.first); next != twins_.end() && next->first < pages.end();) {
        Run run{next->first, 0};
        while (next != twins_.end() && next->first == run.end() && run.end() < pages.end() &&
               table_[run.end()].pins.writers == 0) {
            ++run.count, ++next;
        }
        run.count > 0 ? stop_writing(run) : void(++next);
    }
}

void ReleasePages::release() {
    for (const std::uint64_t page : pushed_) {
        table_[page].pushed = false;
        host_.note_written(id_, {page});
    }
    host_.count_unreleased(-std::ssize(pushed_));
    pushed_.clear();

    stop_writing_within({0, page_count_});
    for (const auto& [number, twin] : twins_) {
        copy_bytes(snapshot_.data(), frames_of({number}));
        send_changes(number, table_[number], snapshot_, twin);
        copy_bytes(twin.get(), snapshot_);
        table_[number].contested = note_contested({number}, true);
    }
}

void ReleasePages::take_notice(Run pages) {
    table_.for_each_known_run(pages, [&](Run run, Page& page) {
        if (page.at_home) return;
        page.streak = 0;
        page.overtaken = page.requested != Access::none;
        if (page.access == Access::none && page.requested == Access::none) return;
        if (!page.has_twin() && !page.pins.any() && !page.refreshing) return drop(run, page);
        page.contested = note_contested(run, page.pins.any());
        if (!std::exchange(page.refreshing, true)) {
            refreshing_ += run.count;
            host_.refreshing_ += run.count;
        }
        if (page.requested == Access::none) fetch(Wish::copy, run, page, Access::read);
    });
    if (pages.count >= 4 * kBlock) forget_idle(pages); // as after a large block is freed
}

void ReleasePages::drop(Run run, Page& page) {
    YASMIN_INVARIANT(!page.at_home && !page.has_twin());
    if (std::exchange(page.access, Access::none) == Access::none) return;
    memory_.remove(run);
    copies_ -= run.count;
}

void ReleasePages::evict(Run pages) {
    stop_writing_within(pages);
    host_.send_diffs();
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.at_home || page.requested != Access::none || page.pins.any()) return;
        if (page.access != Access::none) events_.on_eviction(id_, run);
        drop(run, page);
        page.streak = 0; // so that its state can be forgotten
    });
}

} // namespace yasmin::runtime
