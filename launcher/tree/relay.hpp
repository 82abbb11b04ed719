#pragma once

#include <deque>
#include <functional>

#include "launcher/tree/branch.hpp"

namespace yasmin::tree {

/// An inner node of the tree. It runs no ranks: its own host's agent is one of its children. Output
/// waits here for credit while everything else passes it. Does no I/O.
class Relay : Branch::Owner {
public:
    using SendUp = std::function<void(const protocol::Up&)>;

    /// Opens the connections to its children.
    Relay(protocol::Assign assignment, Branch::Connections& connections, SendUp send_up);

    void from_above(const protocol::Down& message);
    Branch& branch() { return branch_; }

    /// The job has ended here, and the parent has been told all.
    bool finished() const { return ended_ && branch_.idle() && queue_.empty(); }

private:
    void from_below(const protocol::Up& message) override;
    void forward_queued();

    Branch branch_;
    SendUp send_up_;
    std::int64_t credit_;
    std::deque<protocol::StoredOutput> queue_;
    bool owes_idle_ = false, ended_ = false;
};

} // namespace yasmin::tree
