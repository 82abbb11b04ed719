#pragma once

#include "runtime/transport/packets/stream.hpp"

namespace yasmin::runtime::transport::ofi {

/// An operation that the provider carries out by itself.
struct RdmaOp {
    enum class Kind : std::uint8_t { write, read, marker };

    Kind kind = Kind::marker;
    bool may_join = false;              // it may run beside the operations of its kind just before it
    std::uint64_t run = 0;              // and beside those of the same run, unless this is 0
    std::uint64_t address = 0, key = 0; // at the target
    std::span<std::byte> local;         // the source or the destination
    Pending* pending = nullptr;
    std::uint64_t after = 0; // the last packet that comes before it
    std::uint64_t id = 0;    // consecutive
    bool succeeded = false;
};

/// Keeps one order among the packets and the RDMA operations towards a peer, which a provider does not. An
/// operation starts once the packets before it are acknowledged, and a packet is sent once the operations
/// before it are complete. Operations wait for each other only where they need an order that the provider
/// does not keep. They retire in order, and after a failure all that have not retired are started again
/// (go-back-N). Does no I/O.
class Sequencer {
public:
    explicit Sequencer(Stream& stream) : stream_(stream) {}

    /// A marker does nothing, and is complete as soon as all before it is.
    void add(RdmaOp op);
    /// The operation that may start now, if any. Call `started` if it has.
    const RdmaOp* next();
    void started();
    void completed(std::uint64_t id, bool succeeded);

    bool holds_back(std::uint64_t packet) const { return !ops_.empty() && packet > ops_.front().after; }
    bool idle() const { return ops_.empty(); }
    std::size_t waiting() const { return ops_.size() - started_; }
    /// How many have retired so far.
    std::uint64_t retired() const { return retired_; }
    /// Bytes of the writes that have not retired.
    std::size_t unwritten() const { return unwritten_; }

private:
    void retire_oldest();

    Stream& stream_;
    std::deque<RdmaOp> ops_; // the first has the id `retired_`
    std::size_t started_ = 0,
                running_ = 0; // the first so many have started, and the provider still has these
    bool failed_ = false;     // one of the started ones has
    std::size_t unwritten_ = 0;
    // What all started operations have in common. If they differ, the kind is `marker` and the run is 0.
    RdmaOp::Kind started_kind_{};
    std::uint64_t started_run_ = 0, retired_ = 0, last_after_ = 0;
};

} // namespace yasmin::runtime::transport::ofi
