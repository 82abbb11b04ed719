#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Between a lock's home and a host, which may be the same. They must arrive in order.
struct LockMessage {
    enum class Kind : std::uint8_t {
        request,   // to the home: wants a token for `access`
        grant,     // one answer
        refusal,   // the other, only to a host that is trying
        recall,    // from the home: keep no more than `access`
        surrender, // one answer; `access` is what was kept
        in_use,    // the other, only to a recall that is trying
    };

    Kind kind{};
    Access access = Access::none;
    bool trying = false;
    Place place;
};

/// The home's side of the locks that span hosts. One host has a lock's token for writing, or several have
/// it for reading, and each keeps it until another asks. Requests are served in turn. Does no I/O.
class LockDirectory {
public:
    using Send = FunctionRef<void(std::uint32_t host, const LockMessage&)>;

    /// The home starts with every token.
    explicit LockDirectory(std::uint32_t home) : home_(home) {}

    /// Takes a request, a surrender or an in_use.
    void receive(std::uint32_t from, const LockMessage& message, Send send);
    void forget_segment(Id segment);

private:
    struct Request {
        std::uint32_t host;
        Access access;
        bool trying;
    };
    struct Entry {
        std::vector<std::uint32_t> holders;
        bool exclusive = true;
        std::list<Request> queue;
        std::size_t awaited = 0; // recalls not yet answered
        bool found_in_use = false;
    };

    static void serve(Place place, Entry& entry, Send send);

    std::uint32_t home_;
    std::unordered_map<Place, Entry, PlaceHash> entries_;
};

} // namespace yasmin::runtime
