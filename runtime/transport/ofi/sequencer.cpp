#include "runtime/transport/ofi/sequencer.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kMaxRunning = 32;

void lower(Pending* pending) {
    if (pending) pending->fetch_sub(1, std::memory_order_release);
}

} // namespace

void Sequencer::add(RdmaOp op) {
    if (!stream_.idle() && stream_.newest() != last_after_) {
        stream_.request_acknowledgement();
        stream_.seal();
    }
    op.after = last_after_ = stream_.newest();
    if (op.pending) op.pending->fetch_add(1, std::memory_order_relaxed);
    if (op.kind == RdmaOp::Kind::write) unwritten_ += op.local.size();
    waiting_.push_back(op);
}

const RdmaOp* Sequencer::next() {
    for (; !waiting_.empty() && stream_.acknowledged() >= waiting_.front().after; waiting_.pop_front()) {
        const RdmaOp& op = waiting_.front();
        if (running_ > 0) {
            const bool joins =
                (op.may_join && op.kind == running_kind_) || (op.run != 0 && op.run == running_run_);
            return joins && op.after == running_after_ && running_ < kMaxRunning ? &op : nullptr;
        }
        if (op.kind != RdmaOp::Kind::marker) return &op;
        lower(op.pending);
    }
    return nullptr;
}

void Sequencer::started() {
    const RdmaOp& op = waiting_.front();
    const bool alone = running_++ == 0;
    running_kind_ = alone || op.kind == running_kind_ ? op.kind : RdmaOp::Kind::marker;
    running_run_ = alone || op.run == running_run_ ? op.run : 0;
    running_after_ = op.after;
    waiting_.pop_front();
}

void Sequencer::completed(const RdmaOp& op) {
    --running_;
    if (op.kind == RdmaOp::Kind::write) unwritten_ -= op.local.size();
    lower(op.pending);
}

} // namespace yasmin::runtime::transport::ofi
