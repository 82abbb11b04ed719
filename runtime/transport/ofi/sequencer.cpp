#include "runtime/transport/ofi/sequencer.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kMaxRunning = 32;

} // namespace

void Sequencer::add(RdmaOp op) {
    if (!stream_.idle() && stream_.newest() != last_after_) {
        stream_.request_acknowledgement();
        stream_.seal();
    }
    op.after = last_after_ = stream_.newest();
    if (op.pending) op.pending->fetch_add(1, std::memory_order_relaxed);
    if (op.kind == RdmaOp::Kind::write) unwritten_ += op.local.size();
    op.id = retired_ + ops_.size();
    ops_.push_back(op);
}

const RdmaOp* Sequencer::next() {
    if (failed_) return nullptr;
    for (; started_ < ops_.size() && stream_.acknowledged() >= ops_[started_].after; retire_oldest()) {
        const RdmaOp& op = ops_[started_];
        if (started_ > 0) {
            const bool joins =
                (op.may_join && op.kind == started_kind_) || (op.run != 0 && op.run == started_run_);
            return joins && op.after == ops_.front().after && running_ < kMaxRunning ? &op : nullptr;
        }
        if (op.kind != RdmaOp::Kind::marker) return &op;
    }
    return nullptr;
}

void Sequencer::started() {
    RdmaOp& op = ops_[started_];
    op.succeeded = false;
    const bool alone = started_++ == 0;
    ++running_;
    started_kind_ = alone || op.kind == started_kind_ ? op.kind : RdmaOp::Kind::marker;
    started_run_ = alone || op.run == started_run_ ? op.run : 0;
}

void Sequencer::completed(std::uint64_t id, bool succeeded) {
    --running_;
    ops_.at(id - retired_).succeeded = succeeded;
    failed_ |= !succeeded;
    for (; started_ > 0 && ops_.front().succeeded; --started_) retire_oldest();
    // Those that succeeded after a failed one run again too, since its second write may cover their bytes.
    if (running_ == 0 && std::exchange(failed_, false)) started_ = 0;
}

void Sequencer::retire_oldest() {
    const RdmaOp& op = ops_.front();
    if (op.kind == RdmaOp::Kind::write) unwritten_ -= op.local.size();
    if (op.pending) op.pending->fetch_sub(1, std::memory_order_release);
    ops_.pop_front();
    ++retired_;
}

} // namespace yasmin::runtime::transport::ofi
