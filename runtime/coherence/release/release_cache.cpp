// ReleaseProtocol as seen by a host that uses pages whose home is elsewhere. release_home.cpp has the rest.
#include "runtime/coherence/release/diff.hpp"
#include "runtime/coherence/release/release_protocol.hpp"

namespace yasmin::runtime {
namespace {

// A host that has been a page's only writer for this many releases claims it when it next writes.
constexpr std::uint8_t kStreakToClaim = 2;
constexpr std::size_t kMostSpareTwins = 1024;

} // namespace

ReleaseProtocol::ReleaseProtocol(Id id, Shape shape, FrameActions& actions, std::byte* frames,
                                 ReleaseHost& host)
    : id_(id),
      shape_(std::move(shape)),
      actions_(actions),
      frames_(frames),
      host_(host),
      table_(shape_.longest_run,
             [this](std::uint64_t page) {
                 const std::uint32_t manager = page < shape_.pages ? shape_.home_of(page) : kNobody;
                 return Page{.manager = manager, .at_home = manager == shape_.self, .home = manager};
             }),
      diff_(longest_diff(shape_.page_size)),
      snapshot_(shape_.page_size),
      zeroes_(shape_.page_size) {
    host_.segments_[id_] = this;
}

ReleaseProtocol::~ReleaseProtocol() {
    host_.segments_.erase(id_);
    host_.count_unreleased(-std::ssize(twins_) - std::ssize(lent_));
    host_.refreshing_ -= refreshing_;
    host_.adopted_ -= adopted_;
    for (const Early& early : early_) {
        if (early.verb == ReleaseVerb::diffs) host_.settle(early.token);
    }
}

void ReleaseProtocol::hold(std::uint64_t page, Access level) {
    ++(level == Access::write ? table_[page].write_holds : table_[page].read_holds);
}

void ReleaseProtocol::let_go(std::uint64_t number, Access level) {
    Page& page = table_[number];
    --(level == Access::write ? page.write_holds : page.read_holds);
    page.contested &= page.is_held();
}

void ReleaseProtocol::want(Run pages, Access level) {
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.access >= level || page.asked != Access::none) return;
        page.at_home ? use_at_home(run, page, level) : want_copy(run, page, level);
    });
}

void ReleaseProtocol::want_copy(Run run, Page& page, Access level) {
    const bool may_adopt =
        level == Access::write && (page.manager == shape_.self || host_.adopted_ < host_.shape_.most_adopted);
    if (may_adopt && page.streak >= kStreakToClaim) {
        page.streak = 0;
        ask(ReleaseVerb::claim, run, page, level);
    } else if (page.access == Access::none) {
        ask(may_adopt ? ReleaseVerb::first_touch : ReleaseVerb::fetch, run, page, level);
    } else {
        make_twins(run, page, frames_of(run));
    }
}

void ReleaseProtocol::ask(ReleaseVerb verb, Run run, Page& page, Access level) {
    page.asked = level;
    page.manager == shape_.self ? route(verb, shape_.self, run, page) : send(page.manager, verb, run);
}

void ReleaseProtocol::receive(std::uint32_t from, const Message& message, Bytes contents) {
    const auto verb = static_cast<ReleaseVerb>(message.flags);
    const Run whole{message.place.offset, message.count};
    if (whole.count > shape_.longest_run || whole.first >= shape_.pages || whole.end() > shape_.pages ||
        (!contents.empty() && contents.size() != whole.count * shape_.page_size)) {
        fail("a page message is malformed");
    }
    table_.for_each_run(whole, [&](Run run, Page& page) {
        const Bytes part = contents.empty() ? contents
                                            : contents.subspan((run.first - whole.first) * shape_.page_size,
                                                               run.count * shape_.page_size);
        if (verb <= ReleaseVerb::claim) {
            if (page.manager != shape_.self || page.home == from)
                fail("a page message names the wrong manager");
            route(verb, from, run, page);
        } else if (verb <= ReleaseVerb::hand_over) {
            if (page.manager != from || message.token >= shape_.hosts)
                fail("a page message names the wrong host");
            obey(verb, message.token, run, page);
        } else if (verb == ReleaseVerb::offer) {
            if (!page.at_home && page.asked == Access::none) take_copy(run, page, part, Access::write);
        } else if (page.asked == Access::none) {
            fail("a page came that was not asked for");
        } else {
            verb == ReleaseVerb::home ? become_home(run, page, part, message.token != 0)
                                      : take_answer(run, page, part);
        }
    });
    if (verb == ReleaseVerb::home) catch_up(whole);
}

void ReleaseProtocol::take_answer(Run run, Page& page, Bytes contents) {
    const Access level = std::exchange(page.asked, Access::none);
    if (!std::exchange(page.overtaken, false)) {
        take_copy(run, page, contents, level);
        end_refresh(run, page);
    } else if (page.refreshing) {
        ask(ReleaseVerb::fetch, run, page, level);
    }
}

/// Threads may be using a copy that is here, so it is brought up to date in place.
void ReleaseProtocol::take_copy(Run run, Page& page, Bytes contents, Access level) {
    if (page.access == Access::none) {
        actions_.install(run, contents, level);
        copies_ += run.count;
        page.access = Access::read;
    } else {
        for (std::uint64_t i = 0; i < run.count; ++i) {
            const Bytes fresh =
                contents.empty() ? zeroes_ : contents.subspan(i * shape_.page_size, shape_.page_size);
            const std::span<std::byte> frame = frames_of({run.first + i});
            std::byte* const old = page.has_twin() ? twins_.at(run.first + i).get() : frame.data();
            if (page.has_twin()) apply_diff(Bytes(diff_).first(make_diff(fresh, old, diff_.data())), frame);
            copy_bytes(old, fresh);
        }
    }
    if (level == Access::write && !page.at_home && !page.has_twin()) make_twins(run, page, contents);
}

void ReleaseProtocol::end_refresh(Run run, Page& page) {
    if (!std::exchange(page.refreshing, false)) return;
    refreshing_ -= run.count;
    host_.refreshing_ -= run.count;
}

void ReleaseProtocol::make_twins(Run run, Page& page, Bytes contents) {
    for (std::uint64_t i = 0; i < run.count; ++i) {
        if (spare_twins_.empty()) spare_twins_.emplace_back(new std::byte[shape_.page_size]);
        const Twin& twin = twins_[run.first + i] = std::move(spare_twins_.back());
        spare_twins_.pop_back();
        copy_bytes(twin.get(),
                   contents.empty() ? zeroes_ : contents.subspan(i * shape_.page_size, shape_.page_size));
    }
    page.access = Access::write;
    host_.count_unreleased(static_cast<std::ptrdiff_t>(run.count));
}

void ReleaseProtocol::send_changes(std::uint64_t number, Page& page, Bytes now, const Twin& twin) {
    const std::uint32_t size = make_diff(now, twin.get(), diff_.data());
    if (size == 0) return;
    const bool routed = page.manager == shape_.self;
    host_.queue_diff(routed ? page.home : page.manager, {{id_, number}, size, routed},
                     Bytes(diff_).first(size));
    host_.note_written(id_, {number});
    page.overtaken = page.asked != Access::none; // merging an answer that lacks these changes would undo them
    if (page.streak < kStreakToClaim) ++page.streak;
}

void ReleaseProtocol::stop_writing(Run run) {
    actions_.forbid_writes(run);
    for (std::uint64_t number = run.first; number < run.end(); ++number) {
        Twin twin = std::move(twins_.extract(number).mapped());
        send_changes(number, table_[number], frames_of({number}), twin);
        table_[number].access = Access::read;
        if (spare_twins_.size() < kMostSpareTwins) spare_twins_.push_back(std::move(twin));
    }
    host_.count_unreleased(-static_cast<std::ptrdiff_t>(run.count));
}

/// Leaves out the pages that a thread has only just been allowed to write.
void ReleaseProtocol::stop_writing_within(Run pages) {
    for (auto next = twins_.lower_bound(pages.first); next != twins_.end() && next->first < pages.end();) {
        Run run{next->first, 0};
        while (next != twins_.end() && next->first == run.end() && run.end() < pages.end() &&
               table_[run.end()].write_holds == 0) {
            ++run.count, ++next;
        }
        run.count > 0 ? stop_writing(run) : void(++next);
    }
}

void ReleaseProtocol::release() {
    for (const std::uint64_t page : lent_) {
        table_[page].lent = false;
        host_.note_written(id_, {page});
    }
    host_.count_unreleased(-std::ssize(lent_));
    lent_.clear();

    stop_writing_within({0, shape_.pages});
    for (const auto& [number, twin] : twins_) {
        copy_bytes(snapshot_.data(), frames_of({number}));
        send_changes(number, table_[number], snapshot_, twin);
        copy_bytes(twin.get(), snapshot_);
        table_[number].contested = true;
    }
}

void ReleaseProtocol::take_notice(Run pages) {
    table_.for_each_known_run(pages, [&](Run run, Page& page) {
        if (page.at_home) return;
        page.streak = 0;
        page.overtaken = page.asked != Access::none;
        if (page.access == Access::none && page.asked == Access::none) return;
        if (!page.has_twin() && !page.is_held() && !page.refreshing) return drop(run, page);
        page.contested = page.is_held();
        if (!std::exchange(page.refreshing, true)) {
            refreshing_ += run.count;
            host_.refreshing_ += run.count;
        }
        if (page.asked == Access::none) ask(ReleaseVerb::fetch, run, page, Access::read);
    });
}

void ReleaseProtocol::drop(Run run, Page& page) {
    if (std::exchange(page.access, Access::none) == Access::none) return;
    actions_.remove(run);
    copies_ -= run.count;
}

void ReleaseProtocol::evict(Run pages) {
    stop_writing_within(pages);
    host_.send_diffs();
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (!page.at_home && page.asked == Access::none && !page.is_held()) drop(run, page);
    });
}

} // namespace yasmin::runtime
