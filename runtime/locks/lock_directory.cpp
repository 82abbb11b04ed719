#include "runtime/locks/lock_directory.hpp"

#include <algorithm>

namespace yasmin::runtime {

using enum LockMessage::Kind;

void LockDirectory::receive(std::uint32_t from, const LockMessage& message, Send send) {
    const auto [found, is_new] = entries_.try_emplace(message.place);
    Entry& entry = found->second;
    if (is_new) entry.holders = {home_};
    if (message.kind == request) {
        const bool must_wait = std::any_of(entry.queue.begin(), entry.queue.end(),
                                           [](const Request& other) { return !other.trying; });
        if (message.trying && must_wait) return send(from, {refusal, message.access, true, message.place});
        entry.queue.push_back({from, message.access, message.trying});
    } else {
        if (entry.awaited-- == 0) fail("a lock came back that was not recalled");
        entry.found_in_use |= message.kind == in_use;
        if (message.kind == surrender) entry.exclusive = false;
        if (message.kind == surrender && message.access == Access::none) std::erase(entry.holders, from);
    }
    serve(message.place, entry, send);
}

void LockDirectory::serve(Place place, Entry& entry, Send send) {
    while (entry.awaited == 0 && !entry.queue.empty()) {
        const Request next = entry.queue.front();
        if (std::exchange(entry.found_in_use, false)) {
            send(next.host, {refusal, next.access, true, place});
            entry.queue.pop_front();
            continue;
        }
        const bool writes = next.access == Access::write;
        for (const std::uint32_t holder : entry.holders) {
            if (holder == next.host || !(writes || entry.exclusive)) continue;
            send(holder, {recall, writes ? Access::none : Access::read, next.trying, place});
            ++entry.awaited;
        }
        if (entry.awaited > 0) return;
        std::erase(entry.holders, next.host);
        entry.holders.push_back(next.host);
        entry.exclusive |= writes;
        send(next.host, {grant, next.access, false, place});
        entry.queue.pop_front();
    }
}

void LockDirectory::forget_segment(Id segment) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.first.segment == segment; });
}

} // namespace yasmin::runtime
