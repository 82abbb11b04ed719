#include "runtime/heap/heap.hpp"

#include <pthread.h>

#include <unordered_map>

#include "runtime/ipc/no_memory.hpp"

namespace yasmin::runtime {
namespace {

using Op = HeapOperation::Op;

/// A thread may outlive the heap that its cache was filled from. Never destroyed, as threads end at any time.
struct LiveHeaps {
    std::mutex mutex;
    std::unordered_map<Id, Heap*> all;
}& live_heaps = *new LiveHeaps;

// A forked child has a copy of a thread's cache, and must not give back blocks that its parent still holds.
const int fork_hook = pthread_atfork(nullptr, nullptr, [] { new (&live_heaps) LiveHeaps; });

} // namespace

/// Makes the calling thread's cache, chooses the heap that it serves, and empties it.
class Heap::CacheOwner {
public:
    /// Whether the cache serves that heap now. A thread that uses several heaps in turn changes over seldom.
    static bool turn_to(const Heap& heap) {
        constexpr unsigned kMissesPerChange = 64;
        if (ended || (cached_heap != 0 && ++misses % kMissesPerChange != 0)) return false;
        thread_local const CacheOwner owner;
        empty();
        cached_heap = heap.id_;
        return true;
    }

    static void empty() {
        if (!cache) return;
        const std::scoped_lock guard(live_heaps.mutex);
        if (const auto live = live_heaps.all.find(cached_heap); live != live_heaps.all.end()) {
            for (std::size_t size_class = 0; size_class < ThreadCache::kClasses; ++size_class)
                live->second->evict(size_class, 0);
        }
        cache->forget_all();
        overflows = 0;
    }

    /// What a thread that has freed a great many blocks has left in its cache may hold a chunk each, so its
    /// next barrier empties that.
    static void note_overflow() {
        if (++overflows >= kManyOverflows && !Parts::any_to_return) Parts::any_to_return = true;
    }
    static void empty_after_overflows() {
        if (overflows >= kManyOverflows) empty();
    }

    CacheOwner() { cache = storage_.get(); }
    ~CacheOwner() {
        empty();
        cache = nullptr;
        cached_heap = 0;
        ended = true;
    }

private:
    static constexpr std::size_t kManyOverflows = 256;

    static inline thread_local bool ended = false;
    static inline thread_local std::size_t misses = 0, overflows = 0;

    const std::unique_ptr<ThreadCache> storage_ = std::make_unique<ThreadCache>();
};

Heap::Heap(Services& services, const Segment& segment, std::size_t own_member)
    : id_(segment.id()),
      own_member_(static_cast<int>(own_member)),
      span_(segment.layout().part_size(0)),
      own_start_(segment.base() + own_member * span_),
      services_(services),
      segment_(segment),
      parts_(services, segment, own_member),
      spill_(parts_, interleaved_, own_member, release_reserves) {
    const std::scoped_lock guard(live_heaps.mutex);
    live_heaps.all[id_] = this;
}

Heap::~Heap() {
    close();
    if (cached_heap == id_) {
        CacheOwner::empty();
        cached_heap = 0;
    }
    const std::scoped_lock guard(live_heaps.mutex);
    live_heaps.all.erase(id_);
}

void Heap::close() {
    const std::scoped_lock guard(live_heaps.mutex);
    parts_.close();
}

std::size_t Heap::member_of(int home) const {
    const int count = static_cast<int>(members());
    return home >= 0 && home < count ? home : (home % count + count) % count;
}

int Heap::home_of(const void* block) const {
    return parts_.is_striped(block) ? SCI_HOME_INTERLEAVED
                                    : static_cast<int>(segment_.offset_of(block) / span_);
}

bool Heap::reserve(std::size_t size) {
    bool reserved = false;
    const auto attempt = [&](Arena& arena) { reserved = arena.reserve(size); };
    parts_.use_own(attempt);
    if (reserved) return true;
    release_reserves(services_.job.host());
    parts_.use_own(attempt);
    return reserved;
}

[[gnu::always_inline]] inline Heap::Block Heap::allocate_own(std::size_t size, std::size_t alignment) {
    if (cached_heap == id_ && size <= ThreadCache::kLargest && alignment == Arena::kAlignment) {
        const std::size_t size_class = ThreadCache::class_for(size);
        if (cache->count(size_class) > Arena::kQuarantine) {
            if (std::byte* const block = cache->take(size_class)) return {block};
            evict(size_class, 0); // which finds the double free
        }
    }
    Block block;
    parts_.use_own([&](Arena& arena) {
        if (const auto found = arena.allocate(size, alignment))
            block = {own_start_ + found->offset, found->zeroed};
    });
    return block;
}

Heap::Block Heap::allocate(int home, std::size_t size, std::size_t alignment) {
    if (home == SCI_HOME_INTERLEAVED && size > Layout::kStripe && interleaved_.can_align(alignment)) {
        std::byte* start = interleaved_.allocate(size, alignment);
        if (!start) release_reserves(kNoHost), start = interleaved_.allocate(size, alignment);
        spill_.note(start, size);
        return {start, true};
    }
    const bool may_spill = home == SCI_HOME_ANY || home == SCI_HOME_INTERLEAVED;
    const std::size_t member = may_spill ? own_member_ : member_of(home);
    Block block = std::cmp_equal(member, own_member_) ? allocate_own(size, alignment)
                                                      : parts_.allocate(member, size, alignment);
    if (may_spill) {
        if (!block.start) block = spill_.allocate(size, alignment);
        spill_.note(block.start, size);
    } else if (!block.start && size <= span_) {
        release_reserves(segment_.plan().host_of_arena(member));
        block = parts_.allocate(member, size, alignment);
    }
    return block;
}

void Heap::report_no_memory(int home, std::size_t size) const {
    const std::size_t member =
        home == SCI_HOME_ANY || home == SCI_HOME_INTERLEAVED ? own_member_ : member_of(home);
    runtime::report_no_memory(services_, segment_.plan().host_of_arena(member), size, span_);
}

void Heap::evict(std::size_t size_class, std::uint32_t keep) {
    if (cache->count(size_class) <= keep) return;
    parts_.use_own([&](Arena& arena) {
        while (cache->count(size_class) > keep)
            arena.free_cached(own_offset_of(cache->evict(size_class)), cache->mark());
    });
}

void Heap::free_own(void* block) {
    const std::uint64_t offset = own_offset_of(block);
    const std::size_t size_class = parts_.own_arena().class_at(offset);
    if (size_class < ThreadCache::kClasses && parts_.own_arena().mark_in_use(offset, size_class) &&
        (cached_heap == id_ || CacheOwner::turn_to(*this))) {
        if (cache->count(size_class) == ThreadCache::kRoom) {
            evict(size_class, ThreadCache::kRoom - ThreadCache::kRoom / 4);
            CacheOwner::note_overflow();
        }
        if (free_cached(block)) return;
    }
    parts_.use_own([&](Arena& arena) { arena.free(offset, services_.job.rank); });
}

void Heap::free(void* block) {
    if (is_own(block)) return free_own(block);
    if (parts_.is_striped(block)) return interleaved_.free(static_cast<std::byte*>(block));
    parts_.run_at({Op::free}, block);
}

std::size_t Heap::size_of(const void* block) {
    const auto* const start = static_cast<const std::byte*>(block);
    const bool is_striped = parts_.is_striped(block);
    const std::size_t size = is_striped ? interleaved_.size_of(start) : parts_.run_at({Op::measure}, block);
    if (size == 0) is_striped ? interleaved_.refuse(start) : void(parts_.run_at({Op::refuse}, block));
    return size;
}

void Heap::return_each(bool unused) {
    CacheOwner::empty_after_overflows();
    const std::scoped_lock guard(live_heaps.mutex);
    if (unused) Parts::any_to_return = false;
    Parts::any_freed = false;
    for (const auto& [id, heap] : live_heaps.all) heap->parts_.return_blocks(unused);
}

void Heap::release_reserves(Host host) {
    CacheOwner::empty();
    const std::scoped_lock guard(live_heaps.mutex);
    for (const auto& [id, heap] : live_heaps.all) {
        const SegmentPlan& plan = heap->segment_.plan();
        if (host != heap->services_.job.host()) heap->parts_.return_blocks(true);
        for (std::size_t member = 0; member < heap->members(); ++member) {
            if (host == kNoHost || plan.host_of_arena(member) == host)
                heap->parts_.release_excess(member, true);
        }
    }
}

void Heap::check_all() {
    std::unique_lock guard(live_heaps.mutex);
    for (const auto& [id, heap] : live_heaps.all) {
        heap->parts_.close();
        heap->parts_.use_own([](Arena& arena) { arena.empty_quarantine(); });
    }
    guard.unlock();
    CacheOwner::empty();
}

} // namespace yasmin::runtime
