#include "runtime/dsm/pages.hpp"

namespace yasmin::runtime {

Pages::Pages(const Context& context)
    : id_(context.plan.id),
      self_(context.outbox.self()),
      page_size_(page_size()),
      page_count_(context.plan.mapped_size() / page_size_),
      longest_run_(kMaxPayload / page_size_),
      memory_(context.memory),
      outbox_(context.outbox),
      events_(context.events),
      layout_(context.plan.layout) {}

Host Pages::first_home_of(std::uint64_t page) const {
    return page < page_count_ ? layout_.home_of(page * page_size_).host : kNoHost;
}

Run Pages::checked_run(const msg::PageRange& pages, Bytes contents) const {
    const Run run = pages.run();
    if (run.count > longest_run_ || run.first >= page_count_ || run.end() > page_count_ ||
        (!contents.empty() && contents.size() != run.count * page_size_)) {
        fail("a page message is malformed");
    }
    return run;
}

Bytes Pages::slice(Bytes contents, Run whole, Run part) const {
    if (contents.empty()) return {};
    return contents.subspan((part.first - whole.first) * page_size_, part.count * page_size_);
}

Run Pages::held_around(std::uint64_t page, Access level) {
    Run run{page};
    while (run.first % kBlock != 0 && access(run.first - 1) >= level) run = {run.first - 1, run.count + 1};
    while (run.end() % kBlock != 0 && access(run.end()) >= level) ++run.count;
    return run;
}

Pages::Wait Pages::wait_for(std::uint64_t page, std::function<void()> retry) {
    return waits_.emplace(Wait{page, ++waits_begun_}, std::move(retry)).first->first;
}

void Pages::notify(Run pages) {
    const auto first = waits_.lower_bound({pages.first, 0});
    if (first == waits_.end() || first->first.first >= pages.end()) return;
    if (notified_.empty()) events_.on_retries_ready(id_);
    notified_.push_back(pages);
}

void Pages::run_retries() {
    const std::uint64_t newest = waits_begun_; // one that waits again needs another notification
    for (const Run pages : std::exchange(notified_, {})) {
        for (auto next = waits_.lower_bound({pages.first, 0});
             next != waits_.end() && next->first.first < pages.end();) {
            const Wait wait = next->first;
            if (wait.second <= newest) waits_.extract(next).mapped()();
            next = waits_.upper_bound(wait);
        }
    }
}

bool Pages::note_contested(Run pages, bool contested) {
    if (contested) events_.on_contested(id_, pages);
    return contested;
}

std::uint64_t Pages::first_known(Run pages) const {
    const std::uint64_t first = known_pages() > 0 ? next_known(pages.first) : pages.end();
    return first < pages.first ? pages.end() : std::min(first, pages.end());
}

void Pages::forget_idle(Run pages) {
    for (std::uint64_t page = pages.first;
         page < pages.end() && (page = first_known({page, pages.end() - page})) < pages.end();
         page = page / kBlock * kBlock + kBlock) {
        forget_if_idle(page);
    }
}

Run Pages::discard(Run pages) {
    constexpr std::uint64_t kStep = 32 * kBlock;
    const std::uint64_t first = first_known(pages);
    if (first == pages.end()) return {first, 0};
    const std::uint64_t rest = discard_or_request({first, std::min(kStep, pages.end() - first)});
    forget_idle({first, rest - first});
    return {rest, pages.end() - rest};
}

void Pages::shrink_cache(std::size_t keep) {
    for (std::size_t left = known_pages(); cached() > keep && left > 0; left -= kBlock) {
        const Run step{next_known(eviction_hand_), kBlock};
        evict(step);
        forget_if_idle(step.first);
        eviction_hand_ = step.end();
    }
}

} // namespace yasmin::runtime
