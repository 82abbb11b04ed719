#pragma once

#include "runtime/transport/packets/stream.hpp"

namespace yasmin::runtime::transport::ofi {

/// An operation that the provider carries out by itself.
struct Step {
    enum class Kind : std::uint8_t { write, read, atomic, receipt };

    Kind kind = Kind::receipt;
    bool may_join = false;              // it may run beside the steps of its kind just before it
    std::uint64_t run = 0;              // and beside those of the same run, unless this is 0
    std::uint64_t address = 0, key = 0; // at the target
    std::span<std::byte> local;         // the source, the destination or the old value
    Atomic atomic;
    Pending* pending = nullptr;
    std::uint64_t after = 0; // the last packet that comes before it
};

/// Keeps one order among the packets and the steps towards a peer, which a provider does not. A step starts
/// once the packets before it are acknowledged, and a packet departs once the steps before it are complete.
/// Steps wait for each other only where they need an order that the provider does not keep. Does no I/O.
class Sequencer {
public:
    explicit Sequencer(Stream& stream) : stream_(stream) {}

    /// A receipt is over as soon as all before it is.
    void add(Step step);
    /// The step that may start now, if any. Call `started` if it has.
    const Step* next();
    void started();
    void completed(const Step& step);

    bool holds_back(std::uint64_t packet) const {
        return running_ > 0 ? packet > running_after_ : !waiting_.empty() && packet > waiting_.front().after;
    }
    bool idle() const { return running_ == 0 && waiting_.empty(); }
    std::size_t waiting() const { return waiting_.size(); }
    /// Bytes of the writes that are not complete.
    std::size_t unwritten() const { return unwritten_; }

private:
    Stream& stream_;
    std::deque<Step> waiting_;
    std::size_t running_ = 0, unwritten_ = 0;
    // What all running steps have in common. If they differ, the kind is a receipt and the run is 0.
    Step::Kind running_kind_{};
    std::uint64_t running_run_ = 0, running_after_ = 0, last_after_ = 0;
};

} // namespace yasmin::runtime::transport::ofi
