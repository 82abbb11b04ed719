#include "runtime/heap/heap.hpp"

#include <pthread.h>

#include <unordered_map>

#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kLargestCached = 1024;
constexpr std::size_t kCachedClasses = Arena::class_of(kLargestCached) + 1;

constexpr auto kClassOfGrains = [] {
    std::array<std::uint8_t, kLargestCached / Arena::kAlignment + 1> all{};
    for (std::size_t grains = 0; grains < all.size(); ++grains)
        all[grains] = Arena::class_of(grains * Arena::kAlignment);
    return all;
}();

/// A thread may outlive the heap that its cache was filled from. Never destroyed, as threads end at any time.
struct LiveHeaps {
    std::mutex mutex;
    std::unordered_map<Id, Heap*> all;
}& live_heaps = *new LiveHeaps;

// A forked child has a copy of a thread's cache, and must not give back blocks that its parent still holds.
const int fork_hook = pthread_atfork(nullptr, nullptr, [] { new (&live_heaps) LiveHeaps; });

} // namespace

/// Small blocks of a rank's own part that one thread has freed, ready to be had again without a latch.
/// It serves one heap at a time.
class Heap::ThreadCache {
public:
    /// Null while the thread is ending.
    static ThreadCache* of(const Heap& heap) {
        return current && current->heap_ == heap.segment_.id() ? current : prepare_for(heap);
    }

    [[gnu::noinline]] static ThreadCache* prepare_for(const Heap& heap) {
        if (!current && !ended) {
            thread_local ThreadCache cache;
            current = &cache;
        }
        if (current && current->heap_ != heap.segment_.id()) current->empty_for(heap.segment_.id());
        return current;
    }

    ~ThreadCache() {
        empty_for(0);
        current = nullptr;
        ended = true;
    }

    bool has(std::size_t size_class) const { return stacks_[size_class].count > 0; }
    std::uint64_t take(std::size_t size_class) {
        Stack& stack = stacks_[size_class];
        return stack.offsets[--stack.count];
    }

    /// False if there is no room.
    bool keep(std::size_t size_class, std::uint64_t offset) {
        Stack& stack = stacks_[size_class];
        if (stack.count > 0 && stack.offsets[stack.count - 1] == offset)
            die("a block of the heap is freed twice");
        if (stack.count == std::size(stack.offsets)) return false;
        stack.offsets[stack.count++] = offset;
        return true;
    }

    void empty_for(Id next_heap) {
        const std::scoped_lock guard(live_heaps.mutex);
        const auto live = live_heaps.all.find(std::exchange(heap_, next_heap));
        for (Stack& stack : stacks_) {
            while (stack.count > 0 && live != live_heaps.all.end())
                live->second->run({HeapOperation::Op::free}, live->second->own_member_,
                                  stack.offsets[--stack.count]);
            stack.count = 0;
        }
    }

private:
    struct Stack {
        std::size_t count = 0;
        std::uint64_t offsets[31];
    };

    [[gnu::tls_model("initial-exec")]] static inline thread_local ThreadCache* current = nullptr;
    static inline thread_local bool ended = false;

    Id heap_ = 0;
    std::unique_ptr<Stack[]> storage_ = std::make_unique<Stack[]>(kCachedClasses);
    std::span<Stack> stacks_{storage_.get(), kCachedClasses};
};

Heap::Heap(Services& services, const Segment& segment, std::size_t own_member)
    : services_(services),
      segment_(segment),
      own_member_(own_member),
      span_(segment.layout().part_size(0)),
      own_start_(segment.base() + own_member * span_),
      own_arena_(
          arena_of(segment.plan(), segment.metadata(), own_member, services.server.control_block().budget)),
      remote_parts_(services, segment) {
    const std::scoped_lock guard(live_heaps.mutex);
    live_heaps.all[segment_.id()] = this;
}

Heap::~Heap() {
    const std::scoped_lock guard(live_heaps.mutex);
    live_heaps.all.erase(segment_.id());
}

std::uint64_t Heap::run(const HeapOperation& operation, std::size_t member, std::uint64_t offset) {
    const auto run_locked = [&](Arena arena) {
        const std::scoped_lock guard(arena);
        return run_on(arena, operation, offset);
    };
    if (member == own_member_) return run_locked(own_arena_);
    if (segment_.layout().parts[member].host == services_.job.host()) {
        return run_locked(
            arena_of(segment_.plan(), segment_.metadata(), member, services_.server.control_block().budget));
    }
    const std::uint64_t result = remote_parts_.run(operation, member, offset);
    any_to_return = true;
    return result;
}

void Heap::return_each() {
    const std::scoped_lock guard(live_heaps.mutex);
    any_to_return = false;
    for (const auto& [id, heap] : live_heaps.all) heap->remote_parts_.return_blocks();
}

std::uint64_t Heap::run_on_block(HeapOperation::Op op, const void* block) {
    const std::uint64_t result = run({op}, member_holding(block), segment_.offset_of(block) % span_);
    if (result == 0) refuse_block(block);
    return result;
}

Heap::Block Heap::allocate(std::size_t member, std::size_t size, std::size_t alignment) {
    if (member == own_member_ && size <= kLargestCached && alignment <= Arena::kAlignment) {
        ThreadCache* cache = ThreadCache::of(*this);
        const std::size_t size_class = kClassOfGrains[divide_up(size, Arena::kAlignment)];
        if (cache && cache->has(size_class)) return {own_start_ + cache->take(size_class)};
    }
    return allocate_in_arena(member, size, alignment);
}

// Out of line, so that the quick way needs no stack frame.
[[gnu::noinline]] Heap::Block Heap::allocate_in_arena(std::size_t member, std::size_t size,
                                                      std::size_t alignment) {
    const std::uint64_t result = run({HeapOperation::Op::allocate, 1, size, alignment}, member, 0);
    if (result == kHeapFull) return {};
    return {segment_.base() + member * span_ + (result & ~kUntouchedBlock), (result & kUntouchedBlock) != 0};
}

void Heap::free(void* block) {
    const std::uint64_t offset = static_cast<std::byte*>(block) - own_start_;
    if (const std::size_t size_class = own_arena_.class_at(offset); size_class < kCachedClasses) {
        if (ThreadCache* cache = ThreadCache::of(*this); cache && cache->keep(size_class, offset)) return;
    }
    run_on_block(HeapOperation::Op::free, block);
}

std::size_t Heap::size_of(const void* block) { return run_on_block(HeapOperation::Op::measure, block); }

} // namespace yasmin::runtime
