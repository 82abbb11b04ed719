#pragma once

#include <map>
#include <memory>

#include "base/mapping.hpp"
#include "runtime/dsm/platform.hpp"
#include "runtime/memory/segment_plan.hpp"
#include "runtime/profile/trace_buffer.hpp"

namespace yasmin::profile {

/// What a server tells the profiler: every fault and every arrival. As far as 1% of the time allows, it also
/// finds a fault's instruction, and which bytes this host changes in a page that keeps leaving it.
class PageRecorder {
public:
    PageRecorder(const Fd& trace_buffer, std::size_t local_ranks, std::size_t job_size);

    /// Before the rank gets the trace buffer.
    void admit(std::size_t local_rank, int process);
    void note_abort(std::string_view reason);

    void note_fault(runtime::LocalRank local_rank, const runtime::Fault& fault);
    /// Just before the thread goes on.
    void note_served(runtime::LocalRank local_rank, const runtime::Fault& fault,
                     const runtime::SegmentPlan& plan, const runtime::SegmentMemory& memory, bool writable);
    /// Just after writes to these bytes were forbidden.
    void note_write_protected(Place start, std::size_t size, const runtime::SegmentMemory& memory);
    /// `plan` is null if the bytes belong to no one segment.
    void note_arrival(const runtime::SegmentPlan* plan, std::uint64_t page, std::size_t bytes);
    void note(const TurnWait& wait) { trace_buffer().turn_waits.push(wait); }

private:
    struct ProcFiles {
        int thread = 0;
        Fd registers, memory;
    };

    TraceBuffer& trace_buffer() const { return *reinterpret_cast<TraceBuffer*>(memory_.data()); }
    bool can_afford(Time now) const { return paid_until_ <= now; }
    void pay_since(Time start);
    Stack stack_of(std::size_t local_rank, const runtime::Fault& fault);
    bool keeps_returning(Place page);

    const Mapping memory_;
    const std::size_t job_size_;
    std::vector<ProcFiles> proc_files_; // by local rank
    std::map<runtime::ThreadId, Time> stopped_since_;
    std::vector<std::uint32_t> recent_pages_;
    std::map<Place, std::vector<std::byte>> originals_;
    std::vector<std::byte> scratch_;
    Time paid_until_{};
};

/// Null unless this process is the server of a job that is being profiled.
inline std::unique_ptr<PageRecorder> page_recorder;

} // namespace yasmin::profile
