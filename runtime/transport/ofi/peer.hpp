#pragma once

#include "runtime/transport/ofi/windows.hpp"
#include "runtime/transport/packets/packet_endpoint.hpp"

namespace yasmin::runtime::transport::ofi {

/// Decides for each operation towards one endpoint whether the provider carries it out or a packet does.
/// Packets can do everything: they take the small operations that nobody waits for, many at a time, and
/// whatever comes before its window is known. Does no I/O.
class Peer : public Correspondent {
public:
    using Correspondent::Correspondent;

    void put(Place place, Bytes source, Order order);
    void get(Place place, std::span<std::byte> destination, Pending* pending, Order order);
    void atomic(Place place, const Atomic& atomic, void* result, Pending* pending);
    bool drain(Pending& pending);

    void learn(const Window& window);
    void forget(Id segment) { windows_.forget(segment); }

    bool idle() const { return stream.idle() && steps.idle() && sends == 0; }
    std::size_t backlog() const { return Correspondent::backlog() + steps.unwritten(); }
    bool is_behind() const { return Correspondent::is_behind() || steps.waiting() > kMostStepsWaiting; }

    const Provider* provider = nullptr;
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    Sequencer steps{stream};
    std::optional<Stream::Departure> unsent; // the provider had no room for it
    std::size_t sends = 0;                   // under way
    bool blocked = false, watched = false;   // whether it is in those lists

    /// For noticing that the fabric does not reach it.
    struct Vigil {
        std::uint64_t completions = 0, progress = 0; // the latter as of the last tick
        unsigned still_ticks = 0, answers = 0;
        Pending ping = 0;
    } vigil;

private:
    static constexpr std::size_t kMostStepsWaiting = 256;

    /// The provider takes an operation only if nothing else is under way that it would have to wait for.
    bool is_quiet() const { return stream.idle() && steps.idle(); }
    bool add_steps(Step step, Place place, Order order);

    WindowMap windows_;
    bool asking_ = false;
};

} // namespace yasmin::runtime::transport::ofi
