// What passes between the two ends of the mprotect back end.
//
// A thread that faults takes a seat in shared memory, sends its Fault over one socket, and sleeps until the
// server has left rights at its seat; it then gives them to itself. The server takes rights away with an
// Order over a second socket, and waits until the rank's helper thread has obeyed.
//
// A stopped rank cannot obey. The server then begins a new era, which voids all earlier rights and orders,
// and summons the rank's threads, so that none goes on before the rank has caught up with that.
#pragma once

#include <atomic>

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime::mprotect_link {

/// The rights that a range is to have. An empty range stands for all that is armed.
struct Order {
    AddressRange range;
    Access access = Access::none;
    std::uint32_t era = 0; // in which it was given; the answer repeats it
};

struct alignas(kCacheLine) Seat {
    enum State : std::uint32_t { waiting, granted, applied };

    std::atomic<int> thread; // 0 while the seat is free
    std::atomic<std::uint32_t> state;
    Order grant;
};

/// Starts as zeroes. The first packet on the socket for faults brings its file, and the socket for orders.
struct WaitingRoom {
    static constexpr std::size_t kSeats = 1023;

    std::span<Seat> seats_ever_taken() { return {seats, std::min<std::size_t>(high_water, kSeats)}; }

    std::atomic<std::uint32_t> high_water, era;
    Seat seats[kSeats];
};

} // namespace yasmin::runtime::mprotect_link
