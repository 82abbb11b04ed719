// Yasmin for C++17 and later: owning types over yasmin.h, which says what each call does.
//
// A call that fails throws yasmin::Error. Making and destroying a Group, Segment, Heap or Counter is
// collective, so the members must do both in the same order. One that is destroyed by a passing exception is
// left as it is, since the other members may not be unwinding; sci_finalize then frees it.
#ifndef YASMIN_HPP
#define YASMIN_HPP

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>
#if __cplusplus >= 202002L
#include <span>
#endif

#include "yasmin.h"

namespace yasmin {
inline namespace v0 {

class Error : public std::runtime_error {
public:
    explicit Error(int code)
        : std::runtime_error(std::string("yasmin: ") + sci_strerror(code)), code_(code) {}
    /// An SCI_ERR_*.
    int code() const { return code_; }

private:
    int code_;
};

#if __cplusplus >= 202002L
template <class T>
using Span = std::span<T>;
#else
template <class T>
class Span {
public:
    Span(T* data, std::size_t size) : data_(data), size_(size) {}
    T* data() const { return data_; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T* begin() const { return data_; }
    T* end() const { return data_ + size_; }
    T& operator[](std::size_t index) const { return data_[index]; }

private:
    T* data_;
    std::size_t size_;
};
#endif

namespace detail {

inline int checked(int result) { return result < 0 ? throw Error(result) : result; }

/// False if the call gave up on a lock or a wait.
inline bool succeeded(int result) {
    return result != SCI_ERR_BUSY && result != SCI_ERR_TIMEOUT && checked(result) == SCI_OK;
}

template <class Clock, class Duration>
double seconds_until(std::chrono::time_point<Clock, Duration> deadline) {
    using Seconds = std::chrono::duration<double>;
    return (Seconds(deadline.time_since_epoch()) - Seconds(Clock::now().time_since_epoch())).count();
}

template <auto destroy>
struct Together {
    int exceptions = std::uncaught_exceptions();

    template <class Handle>
    void operator()(Handle* handle) const {
        if (std::uncaught_exceptions() <= exceptions) destroy(handle);
    }
};

template <class Handle, auto destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Together<destroy>>;

/// Owns what `create(&handle)` makes.
template <class Owner, class Create>
Owner made(const Create& create) {
    typename Owner::pointer handle = nullptr;
    checked(create(&handle));
    return Owner(handle);
}

template <class T>
constexpr sci_type_t type_of() {
    static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                  "reduce numbers of 4 or 8 bytes");
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? SCI_FLOAT : SCI_DOUBLE;
    if (std::is_signed_v<T>) return sizeof(T) == 4 ? SCI_INT32 : SCI_INT64;
    return sizeof(T) == 4 ? SCI_UINT32 : SCI_UINT64;
}

inline int free_unless_world(sci_group_p group) {
    return group == sci_world() ? SCI_OK : sci_group_free(group);
}
inline int finalize(void*) { return sci_finalize(); }

} // namespace detail

/// Runs the runtime for as long as it lives, with the heap that Allocator draws on.
class Session {
public:
    Session() {
        detail::checked(sci_init(nullptr, nullptr));
        detail::checked(sci_heap_create(0));
        running_.reset(this);
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

private:
    detail::Owner<Session*, detail::finalize> running_;
};

/// False for a rank that a split has left out.
class Group {
public:
    static Group world() { return Group(Owner(sci_world())); }

    explicit operator bool() const { return handle_ != nullptr; }
    sci_group_p get() const { return handle_.get(); }
    int rank() const { return detail::checked(sci_get_rank(get())); }
    int size() const { return detail::checked(sci_get_groupsize(get())); }

    Group select(const std::vector<int>& ranks) const {
        return subgroup([&](sci_group_p* group) {
            return sci_group_create(get(), static_cast<int>(ranks.size()), ranks.data(), group);
        });
    }
    Group split(int color, int key = 0) const {
        return subgroup([&](sci_group_p* group) { return sci_group_split(get(), color, key, group); });
    }
    Group split_type(int type, const char* what = nullptr) const {
        return subgroup([&](sci_group_p* group) { return sci_group_split_type(get(), type, what, group); });
    }

    void barrier() const { detail::checked(sci_barrier(get())); }

    template <class T>
    [[nodiscard]] T broadcast(T value, int root) const {
        static_assert(std::is_trivially_copyable_v<T>);
        detail::checked(sci_broadcast(get(), &value, sizeof(T), root)); // NOLINT(bugprone-sizeof-expression)
        return value;
    }
    template <class T>
    [[nodiscard]] T reduce(T value, sci_op_t op = SCI_SUM) const {
        reduce(&value, &value, 1, op);
        return value;
    }
    template <class T>
    void reduce(const T* in, T* out, std::size_t count, sci_op_t op = SCI_SUM) const {
        detail::checked(sci_reduce(get(), in, out, count, detail::type_of<T>(), op));
    }
    template <class T>
    [[nodiscard]] std::vector<T> all_gather(const T& mine) const {
        static_assert(std::is_trivially_copyable_v<T>);
        std::vector<T> all(size(), mine);
        detail::checked(
            sci_allgather(get(), &mine, sizeof(T), all.data())); // NOLINT(bugprone-sizeof-expression)
        return all;
    }

private:
    using Owner = detail::Owner<sci_group_p, detail::free_unless_world>;

    explicit Group(Owner handle) : handle_(std::move(handle)) {}
    template <class Create>
    static Group subgroup(const Create& create) {
        return Group(detail::made<Owner>(create));
    }

    Owner handle_;
};

/// An array in shared memory, and a contiguous range. Its elements start as zero bytes; no constructor runs.
template <class T>
class Segment {
    static_assert(std::is_trivially_destructible_v<T>, "no destructor would run");

public:
    /// `count` elements, in one run for each member, as even as can be.
    Segment(const Group& group, std::size_t count, int kind = SCI_COHERENT)
        : Segment(count, [&](void** base, sci_distr_seg_p* segment) {
              return sci_create_block_seg(group.get(), base, count, kElement, kind, segment);
          }) {}

    /// Member i is home to counts[i] elements.
    static Segment with_parts(const Group& group, std::vector<std::size_t> counts, int kind = SCI_COHERENT) {
        std::size_t total = 0;
        for (std::size_t& count : counts) total += count, count = bytes_of(count);
        const bool complete = counts.size() == static_cast<std::size_t>(group.size());
        return {total, [&](void** base, sci_distr_seg_p* segment) {
                    return sci_create_distr_seg_as(group.get(), base, complete ? counts.data() : nullptr,
                                                   kind, segment);
                }};
    }
    /// `blocks` blocks of `length` elements, dealt to the members in turn.
    static Segment cyclic(const Group& group, std::size_t blocks, std::size_t length,
                          int kind = SCI_COHERENT) {
        return {blocks * length, [&](void** base, sci_distr_seg_p* segment) {
                    return sci_create_cyclic_seg(group.get(), base, blocks, bytes_of(length), kind, segment);
                }};
    }

    sci_distr_seg_p get() const { return handle_.get(); }
    T* data() const { return handle_ ? data_ : nullptr; }
    std::size_t size() const { return handle_ ? size_ : 0; }
    T* begin() const { return data(); }
    T* end() const { return data() + size(); }
    T& operator[](std::size_t index) const { return data_[index]; }

    Span<T> span() const { return {data(), size()}; }
    /// A member's part or, in a cyclic segment, its first block.
    Span<T> part(int rank) const {
        return part_by(
            [&](void** start, std::size_t* bytes) { return sci_get_part(get(), rank, start, bytes); });
    }
    Span<T> own_part() const {
        return part_by(
            [&](void** start, std::size_t* bytes) { return sci_get_own_part(get(), start, bytes); });
    }
    int home(std::size_t index) const { return detail::checked(sci_get_home(get(), data_ + index)); }

private:
    using Owner = detail::Owner<sci_distr_seg_p, sci_destroy_distr_seg>;
    static constexpr std::size_t kElement = sizeof(T[1]);

    template <class Create>
    Segment(std::size_t size, const Create& create) : size_(size) {
        void* base = nullptr;
        handle_ = detail::made<Owner>([&](sci_distr_seg_p* segment) { return create(&base, segment); });
        data_ = static_cast<T*>(base);
    }
    static std::size_t bytes_of(std::size_t count) {
        return count > SIZE_MAX / kElement ? SIZE_MAX : count * kElement;
    }
    template <class Query>
    static Span<T> part_by(const Query& query) {
        void* start = nullptr;
        std::size_t bytes = 0;
        detail::checked(query(&start, &bytes));
        return {static_cast<T*>(start), bytes / kElement};
    }

    Owner handle_;
    T* data_ = nullptr;
    std::size_t size_;
};

/// A group's own heap. Its blocks go back with sci_heap_free, or with the heap.
class Heap {
public:
    explicit Heap(const Group& group, std::size_t bytes_per_rank = 0, int kind = SCI_COHERENT)
        : handle_(detail::made<Owner>([&](sci_heap_p* heap) {
              return sci_group_heap_create(group.get(), bytes_per_rank, kind, heap);
          })) {}

    sci_heap_p get() const { return handle_.get(); }
    /// Throws std::bad_alloc.
    void* allocate(int rank, std::size_t size, std::size_t alignment = alignof(std::max_align_t)) const {
        void* const block = sci_group_heap_aligned_alloc(get(), rank, alignment, size);
        return block ? block : throw std::bad_alloc();
    }

private:
    using Owner = detail::Owner<sci_heap_p, sci_group_heap_destroy>;
    Owner handle_;
};

/// For standard containers, from the world's heap. A container that itself lies in shared memory may be read,
/// grown and destroyed by any rank.
template <class T>
class Allocator {
public:
    using value_type = T;
    using is_always_equal = std::true_type;

    /// Each block's home is the rank that allocates it.
    Allocator() = default;
    explicit Allocator(int home) : home_(home) {}
    template <class Other>
    Allocator(const Allocator<Other>& other) : home_(other.home()) {}

    /// Negative if none was given.
    int home() const { return home_; }

    T* allocate(std::size_t count) const {
        if (count > SIZE_MAX / sizeof(T[1])) throw std::bad_array_new_length();
        void* const block = sci_heap_aligned_alloc(home_ < 0 ? sci_get_rank(sci_world()) : home_, alignof(T),
                                                   count * sizeof(T[1]));
        return block ? static_cast<T*>(block) : throw std::bad_alloc();
    }
    void deallocate(T* block, std::size_t) const noexcept { sci_heap_free(block); }

    template <class Other>
    bool operator==(const Allocator<Other>&) const {
        return true;
    }
    template <class Other>
    bool operator!=(const Allocator<Other>&) const {
        return false;
    }

private:
    int home_ = -1;
};

/// Hands out loop indices, from 0 on.
class Counter {
public:
    explicit Counter(const Group& group)
        : handle_(detail::made<Owner>(
              [&](sci_counter_p* counter) { return sci_counter_create(group.get(), counter); })) {}

    std::int64_t next(std::int64_t count = 1) { return sci_counter_next(handle_.get(), count); }
    /// Collective.
    void reset() { detail::checked(sci_counter_reset(handle_.get())); }

private:
    using Owner = detail::Owner<sci_counter_p, sci_counter_destroy>;
    Owner handle_;
};

/// Like std::timed_mutex. This and the next two lie in shared memory, where zeroes are ready to use.
class Mutex {
public:
    Mutex() = default;
    Mutex(const Mutex&) = delete;
    Mutex& operator=(const Mutex&) = delete;

    void lock() { detail::checked(sci_mutex_lock(&mutex_)); }
    bool try_lock() { return detail::succeeded(sci_mutex_trylock(&mutex_)); }
    bool try_lock_for(std::chrono::duration<double> time) {
        return detail::succeeded(sci_mutex_timedlock(&mutex_, time.count()));
    }
    template <class Time>
    bool try_lock_until(const Time& deadline) {
        return detail::succeeded(sci_mutex_timedlock(&mutex_, detail::seconds_until(deadline)));
    }
    void unlock() { sci_mutex_unlock(&mutex_); }
    sci_mutex_t* native_handle() { return &mutex_; }

private:
    sci_mutex_t mutex_{};
};

/// Like std::shared_timed_mutex.
class SharedMutex {
public:
    SharedMutex() = default;
    SharedMutex(const SharedMutex&) = delete;
    SharedMutex& operator=(const SharedMutex&) = delete;

    void lock() { detail::checked(sci_rwlock_wrlock(&lock_)); }
    bool try_lock() { return detail::succeeded(sci_rwlock_trywrlock(&lock_)); }
    bool try_lock_for(std::chrono::duration<double> time) {
        return detail::succeeded(sci_rwlock_timedwrlock(&lock_, time.count()));
    }
    template <class Time>
    bool try_lock_until(const Time& deadline) {
        return detail::succeeded(sci_rwlock_timedwrlock(&lock_, detail::seconds_until(deadline)));
    }
    void unlock() { sci_rwlock_unlock(&lock_); }

    void lock_shared() { detail::checked(sci_rwlock_rdlock(&lock_)); }
    bool try_lock_shared() { return detail::succeeded(sci_rwlock_tryrdlock(&lock_)); }
    bool try_lock_shared_for(std::chrono::duration<double> time) {
        return detail::succeeded(sci_rwlock_timedrdlock(&lock_, time.count()));
    }
    template <class Time>
    bool try_lock_shared_until(const Time& deadline) {
        return detail::succeeded(sci_rwlock_timedrdlock(&lock_, detail::seconds_until(deadline)));
    }
    void unlock_shared() { unlock(); }
    sci_rwlock_t* native_handle() { return &lock_; }

private:
    sci_rwlock_t lock_{};
};

/// Like std::condition_variable.
class ConditionVariable {
public:
    using Lock = std::unique_lock<Mutex>;

    ConditionVariable() = default;
    ConditionVariable(const ConditionVariable&) = delete;
    ConditionVariable& operator=(const ConditionVariable&) = delete;

    void notify_one() { detail::checked(sci_cond_signal(&condition_)); }
    void notify_all() { detail::checked(sci_cond_broadcast(&condition_)); }

    void wait(Lock& lock) { detail::checked(sci_cond_wait(&condition_, lock.mutex()->native_handle())); }
    template <class Done>
    void wait(Lock& lock, Done done) {
        while (!done()) wait(lock);
    }
    template <class Time>
    std::cv_status wait_until(Lock& lock, const Time& deadline) {
        const int result =
            sci_cond_timedwait(&condition_, lock.mutex()->native_handle(), detail::seconds_until(deadline));
        return detail::succeeded(result) ? std::cv_status::no_timeout : std::cv_status::timeout;
    }
    template <class Time, class Done>
    bool wait_until(Lock& lock, const Time& deadline, Done done) {
        while (!done()) {
            if (wait_until(lock, deadline) == std::cv_status::timeout) return done();
        }
        return true;
    }
    template <class... Done>
    auto wait_for(Lock& lock, std::chrono::duration<double> time, Done... done) {
        return wait_until(lock, std::chrono::steady_clock::now() + time, std::move(done)...);
    }

private:
    sci_cond_t condition_{};
};

} // namespace v0
} // namespace yasmin

#endif
