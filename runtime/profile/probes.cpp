#include "runtime/profile/probes.hpp"

#include <gnu/libc-version.h>
#include <link.h>
#include <unwind.h>

#include <mutex>

#include "runtime/profile/trace_buffer.hpp"
#include "runtime/support/futex.hpp"

namespace yasmin::profile {

std::atomic<RankTrace*> detail::own_trace = nullptr;

namespace {

using namespace std::chrono_literals;

// A call of this length is always sampled, and a shorter one in proportion. So unwinding takes about 1%.
constexpr Duration kCertainlySampled = 250us;
// What a transfer that nobody waits for is taken to cost.
constexpr Duration kPerTransfer = 50ns;
constexpr std::size_t kBytesPerNanosecond = 4;
// A thread's first calls of each kind are all sampled, so that short runs are exact.
constexpr std::uint8_t kFirstCalls = 64;

struct ThreadState {
    bool waits = false, published = false;
    std::uint32_t peer = kNoRank;
    Call call;
    std::uint64_t draws = 0;
    std::uint8_t calls_seen[kActivities] = {};
};

thread_local constinit ThreadState thread_state;
RankTrace* mapped_trace = nullptr; // stays set for the calls under way when recording stops
runtime::Latch push_latch;

CodeRange range_around(const void* address) {
    CodeRange range{reinterpret_cast<std::uintptr_t>(address)};
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t, void* opaque) {
            auto& found = *static_cast<CodeRange*>(opaque);
            for (const auto& part : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
                const std::uintptr_t start = object->dlpi_addr + part.p_vaddr;
                if (part.p_type != PT_LOAD || found.start - start >= part.p_memsz) continue;
                found = {start, start + part.p_memsz};
                return 1;
            }
            return 0;
        },
        &range);
    return range;
}

/// The callers outside this library.
Stack unwind() {
    struct Walk {
        Stack stack{};
        std::size_t depth = 0;
    } walk;
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* opaque) {
            auto& [stack, depth] = *static_cast<Walk*>(opaque);
            const std::uintptr_t address = _Unwind_GetIP(context);
            if (address && !mapped_trace->runtime_library.contains(address)) stack[depth++] = address - 1;
            return depth < stack.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &walk);
    return walk.stack;
}

/// How many calls this one is to stand for: 0 for most short ones.
float draw_weight(ThreadState& thread, Activity activity, Duration cost) {
    std::uint8_t& seen = thread.calls_seen[static_cast<std::size_t>(activity)];
    if (seen < kFirstCalls) return ++seen, 1;
    if (cost >= kCertainlySampled) return 1;
    const std::uint64_t draw = runtime::mix(1, runtime::mix(2, ++thread.draws));
    if (draw % kCertainlySampled.count() >= static_cast<std::uint64_t>(cost.count())) return 0;
    return static_cast<float>(kCertainlySampled.count()) / static_cast<float>(cost.count());
}

void push(Call& call) {
    if (!call.stack[0]) call.stack = unwind();
    const std::scoped_lock guard(push_latch);
    mapped_trace->calls.push(call);
}

} // namespace

void start_recording(RankTrace& trace) {
    trace.runtime_library = range_around(reinterpret_cast<void*>(&start_recording));
    trace.c_library = range_around(reinterpret_cast<void*>(&gnu_get_libc_version));
    trace.started = Clock::now();
    detail::own_trace = mapped_trace = &trace;
}

void stop_recording() {
    if (RankTrace* trace = detail::own_trace.exchange(nullptr)) trace->finished = Clock::now();
}

bool detail::begin(Activity activity, Place subject) {
    ThreadState& thread = thread_state;
    if (thread.waits) return false;
    thread.waits = true;
    thread.peer = kNoRank;
    thread.call = {.activity = activity, .subject = subject, .start = Clock::now()};
    return true;
}

bool detail::begin(const Transfer& transfer) {
    if (!begin(transfer.activity, {transfer.segment})) return count(transfer), false;
    thread_state.peer = transfer.peer;
    thread_state.call.bytes = transfer.bytes;
    return true;
}

void detail::end() {
    ThreadState& thread = thread_state;
    Call& call = thread.call;
    call.time = Clock::now() - call.start;
    if (std::exchange(thread.published, false)) mapped_trace->open_state = RankTrace::kNone;
    mapped_trace->total(call.activity).add(call.bytes, call.time);
    if (thread.peer != kNoRank) mapped_trace->peers()[thread.peer].add(call.bytes, call.time);
    call.weight = draw_weight(thread, call.activity, call.time);
    if (call.weight > 0) push(call);
    thread.waits = false;
}

void detail::count(const Transfer& transfer) {
    mapped_trace->total(transfer.activity).add(transfer.bytes, 0ns);
    mapped_trace->peers()[transfer.peer].add(transfer.bytes, 0ns);
    const float weight = draw_weight(thread_state, transfer.activity,
                                     kPerTransfer + Duration(transfer.bytes / kBytesPerNanosecond));
    if (weight == 0) return;
    Call call{transfer.activity, weight, {transfer.segment}, transfer.bytes, Clock::now()};
    push(call);
}

void detail::publish_wait() {
    ThreadState& thread = thread_state;
    RankTrace::State free = RankTrace::kNone;
    if (!thread.waits || thread.published ||
        !mapped_trace->open_state.compare_exchange_strong(free, RankTrace::kClaimed))
        return;
    thread.published = true;
    thread.call.stack = unwind();
    mapped_trace->open_call = thread.call;
    mapped_trace->open_state = RankTrace::kPublished;
}

void detail::set_caller(const void* return_address) {
    mapped_trace->caller.store(reinterpret_cast<std::uintptr_t>(return_address), std::memory_order_relaxed);
}

void note_segment(Id id, const void* base, std::size_t size, int kind, bool is_heap) {
    if (!detail::is_on()) return;
    const NewSegment segment{id, reinterpret_cast<std::uintptr_t>(base), size, kind, is_heap, unwind()};
    const std::scoped_lock guard(push_latch);
    mapped_trace->segments.push(segment);
}

} // namespace yasmin::profile
