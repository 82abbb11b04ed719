#include "runtime/dsm/locks/piggybacks.hpp"

namespace yasmin::runtime {

void Piggybacks::learn(Place lock, msg::Piggyback::Page page) {
    msg::Piggyback& known = locks_[lock];
    const auto pages = std::span(known.pages).first(known.count);
    if (known.count < known.pages.size() && std::find(pages.begin(), pages.end(), page) == pages.end())
        known.pages[known.count++] = page;
}

void Piggybacks::for_each_page(const msg::Piggyback& piggyback,
                               FunctionRef<void(Pages&, std::uint64_t)> visit) {
    for (const auto [id, number] : std::span(piggyback.pages).first(piggyback.count)) {
        HostedSegment* const segment = segments_.find(id);
        if (segment && segment->pages && number < segment->plan.mapped_size() / page_size())
            visit(*segment->pages, number);
    }
}

Bytes Piggybacks::send_pages(Place lock, Host new_holder) {
    const auto found = locks_.find(lock);
    if (found == locks_.end()) return {};
    for_each_page(found->second, [&](Pages& pages, std::uint64_t page) {
        if (new_holder != kNoHost) pages.push(page, new_holder);
        pages.evict({page});
    });
    return bytes_of(found->second);
}

void Piggybacks::take(Place lock, Bytes payload) {
    if (payload.empty()) return void(locks_.erase(lock));
    const auto piggyback = runtime::take<msg::Piggyback>(payload);
    if (piggyback.count > piggyback.pages.size()) fail("a lock message is malformed");
    locks_[lock] = piggyback;
}

void Piggybacks::request_pages(Place lock) {
    const auto found = locks_.find(lock);
    if (found == locks_.end()) return;
    for_each_page(found->second,
                  [](Pages& pages, std::uint64_t page) { pages.request({page}, Access::write); });
    if (++found->second.trips >= kTripsToRelearn) locks_.erase(found);
}

} // namespace yasmin::runtime
