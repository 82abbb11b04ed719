#include "runtime/dsm/policy/gatherer.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kLeastWindow = 1 << 20; // bytes: a few messages, so that both ends work at once

} // namespace

void Gatherer::proceed(Time now) {
    if (!is_busy()) return;
    busy_since_ = std::min(busy_since_, now);
    const auto window =
        std::max<std::uint64_t>(kLeastWindow / page_size(), 4 * costs_.miss() / costs_.page());
    while (true) {
        for (;
             !under_way_.empty() && !source_.is_requested(under_way_.front().space, under_way_.front().pages);
             under_way_.pop_front()) {
            pages_under_way_ -= under_way_.front().lacking;
        }
        if (wanted_.empty() || pages_under_way_ >= window) break;
        Part& part = under_way_.emplace_back(wanted_.front());
        wanted_.pop_front();
        part.lacking = source_.request(part.space, part.pages, part.need);
        pages_under_way_ += part.lacking;
        pages_moved_ += part.space.of_locks ? 0 : part.lacking;
    }
    if (is_busy()) return;
    const Duration taken = now - std::exchange(busy_since_, kNever);
    costs_.note_bulk_move(std::exchange(pages_moved_, 0), taken);
    taken_ += taken;
}

void Gatherer::reset() {
    wanted_.clear();
    under_way_.clear();
    pages_under_way_ = pages_moved_ = 0;
    busy_since_ = kNever;
    taken_ = {};
}

} // namespace yasmin::runtime
