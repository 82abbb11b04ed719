#pragma once

#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

/// The pages that were written under a lock travel with its token, so that the next holder does not fault on
/// them. They are learnt afresh now and then, since their use may have changed.
class Piggybacks {
public:
    explicit Piggybacks(HostedSegments& segments) : segments_(segments) {}

    /// A thread that holds the lock for writing has missed this page.
    void learn(Place lock, msg::Piggyback::Page page);

    /// Sends the pages ahead of the token: from their home to the `new_holder`, if that is known, and else to
    /// their home. Returns the token's payload, which is valid until the next call.
    Bytes send_pages(Place lock, Host new_holder);
    /// Takes the payload of a token that has come.
    void take(Place lock, Bytes payload);
    /// The host may now write under the lock.
    void request_pages(Place lock);

    void forget(Id segment, std::uint64_t start = 0, std::uint64_t end = UINT64_MAX) {
        erase_places(locks_, segment, start, end);
    }

private:
    static constexpr std::uint32_t kTripsToRelearn = 256;

    void for_each_page(const msg::Piggyback& piggyback, FunctionRef<void(Pages&, std::uint64_t page)> visit);

    HostedSegments& segments_;
    std::map<Place, msg::Piggyback> locks_;
};

} // namespace yasmin::runtime
