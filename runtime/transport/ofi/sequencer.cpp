#include "runtime/transport/ofi/sequencer.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kMostRunning = 32;

void lower(Pending* pending) {
    if (pending) pending->fetch_sub(1, std::memory_order_release);
}

} // namespace

void Sequencer::add(Step step) {
    if (!stream_.idle() && stream_.newest() != last_after_) {
        stream_.ask_for_acknowledgement();
        stream_.seal();
    }
    step.after = last_after_ = stream_.newest();
    if (step.pending) step.pending->fetch_add(1, std::memory_order_relaxed);
    if (step.kind == Step::Kind::write) unwritten_ += step.local.size();
    waiting_.push_back(step);
}

const Step* Sequencer::next() {
    for (; !waiting_.empty() && stream_.acknowledged() >= waiting_.front().after; waiting_.pop_front()) {
        const Step& step = waiting_.front();
        if (running_ > 0) {
            const bool joins =
                (step.may_join && step.kind == running_kind_) || (step.run != 0 && step.run == running_run_);
            return joins && step.after == running_after_ && running_ < kMostRunning ? &step : nullptr;
        }
        if (step.kind != Step::Kind::receipt) return &step;
        lower(step.pending);
    }
    return nullptr;
}

void Sequencer::started() {
    const Step& step = waiting_.front();
    const bool alone = running_++ == 0;
    running_kind_ = alone || step.kind == running_kind_ ? step.kind : Step::Kind::receipt;
    running_run_ = alone || step.run == running_run_ ? step.run : 0;
    running_after_ = step.after;
    waiting_.pop_front();
}

void Sequencer::completed(const Step& step) {
    --running_;
    if (step.kind == Step::Kind::write) unwritten_ -= step.local.size();
    lower(step.pending);
}

} // namespace yasmin::runtime::transport::ofi
