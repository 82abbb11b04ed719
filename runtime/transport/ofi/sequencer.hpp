#pragma once

#include "runtime/transport/packets/stream.hpp"

namespace yasmin::runtime::transport::ofi {

/// An operation that the provider carries out by itself.
struct RdmaOp {
    enum class Kind : std::uint8_t { write, read, atomic, marker };

    Kind kind = Kind::marker;
    bool may_join = false;              // it may run beside the operations of its kind just before it
    std::uint64_t run = 0;              // and beside those of the same run, unless this is 0
    std::uint64_t address = 0, key = 0; // at the target
    std::span<std::byte> local;         // the source, the destination or the old value
    Atomic atomic;
    Pending* pending = nullptr;
    std::uint64_t after = 0; // the last packet that comes before it
};

/// Keeps one order among the packets and the RDMA operations towards a peer, which a provider does not. An
/// operation starts once the packets before it are acknowledged, and a packet is sent once the operations
/// before it are complete. Operations wait for each other only where they need an order that the provider
/// does not keep. Does no I/O.
class Sequencer {
public:
    explicit Sequencer(Stream& stream) : stream_(stream) {}

    /// A marker does nothing, and is complete as soon as all before it is.
    void add(RdmaOp op);
    /// The operation that may start now, if any. Call `started` if it has.
    const RdmaOp* next();
    void started();
    void completed(const RdmaOp& op);

    bool holds_back(std::uint64_t packet) const {
        return running_ > 0 ? packet > running_after_ : !waiting_.empty() && packet > waiting_.front().after;
    }
    bool idle() const { return running_ == 0 && waiting_.empty(); }
    std::size_t waiting() const { return waiting_.size(); }
    /// Bytes of the writes that are not complete.
    std::size_t unwritten() const { return unwritten_; }

private:
    Stream& stream_;
    std::deque<RdmaOp> waiting_;
    std::size_t running_ = 0, unwritten_ = 0;
    // What all running operations have in common. If they differ, the kind is `marker` and the run is 0.
    RdmaOp::Kind running_kind_{};
    std::uint64_t running_run_ = 0, running_after_ = 0, last_after_ = 0;
};

} // namespace yasmin::runtime::transport::ofi
