#pragma once

#include "runtime/heap/heap.hpp"
#include "runtime/memory/segment_index.hpp"
#include "runtime/rank/groups.hpp"

namespace yasmin::runtime {

/// A segment with what this rank knows of it beside its memory.
struct OwnedSegment : Segment {
    using Segment::Segment;

    Group* group = nullptr;
    std::size_t charged = 0; // to the host's budget
    std::optional<Heap> heap;
    sci_heap_p heap_handle = nullptr; // if the program has one

    /// Null for private memory.
    static OwnedSegment* at(const volatile void* address) {
        return static_cast<OwnedSegment*>(segment_index.find(address));
    }
};

/// Creates and destroys this rank's segments. Calls up to `destroy` are collective over the segment's
/// group, and throw the same ApiError in every member.
class Segments {
public:
    struct Request {
        int kind = SCI_COHERENT;
        /// A part for each member. Anything else is refused as a bad argument.
        std::vector<std::size_t> sizes;
        /// If given, the parts repeat up to this size.
        std::optional<std::size_t> total;
        /// The memory is claimed later, as it is handed out.
        bool sparse = false;
        std::size_t bookkeeping_per_member = 0;
        /// If given, receives this host's memory file of the segment.
        Fd* file = nullptr;
        /// If given, the segment replaces whatever is mapped at this address, which is the same in all.
        void* over = nullptr;
        /// See add_striped_areas.
        bool striped = false, partly_striped = false;
    };

    Segments(Services& services, Groups& groups) : services_(services), groups_(groups) {}

    OwnedSegment& create(Group& group, const Request& request);
    /// A heap in which each member is sure of `first_size` bytes.
    Heap& create_heap(Group& group, std::size_t first_size, int kind, Fd* file = nullptr);
    /// The most that each member's part of a growing segment can be given, if the segment is to be `shares`
    /// times as large.
    std::size_t agree_on_span(Group& group, std::size_t first_size, std::size_t shares);
    void destroy(OwnedSegment& segment);

    /// Stops using the segment, and waits for no other member. The last to do so has it reclaimed on all
    /// hosts.
    void retire(OwnedSegment& segment);
    /// For an attempt that needs the budget: repeats it for a while if memory may yet be reclaimed.
    bool retry_while_reclaiming(FunctionRef<bool()> attempt);

    bool any_over(const Group& group);
    /// After the last barrier.
    void drop_all();

private:
    Mapping agree_on_addresses(Group& group, SegmentPlan& plan);
    OwnedSegment& map(Group& group, const SegmentPlan& plan, Mapping reservation, const Fd& file);
    bool agree_on_partial_areas(Group& group, std::size_t span, std::size_t hosts);
    PageTrap& page_trap();
    bool charge(const Group& group, std::size_t bytes);
    void drop(OwnedSegment& segment);
    void withdraw(const Segment& segment);
    void unmap_reclaimed();

    Services& services_;
    Groups& groups_;
    std::mutex mutex_;
    std::unique_ptr<PageTrap> trap_;
    std::list<OwnedSegment> segments_;
    /// Explicit segments stay mapped until they are reclaimed, as this rank serves other hosts' puts and
    /// gets.
    std::list<OwnedSegment> retired_;
    std::atomic<Time> last_retirement_{};
};

} // namespace yasmin::runtime
