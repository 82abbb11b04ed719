// Part of yasmin.hpp: segments.
#ifndef YASMIN_MEMORY_HPP
#define YASMIN_MEMORY_HPP

#if __cplusplus >= 202002L
#include <span>
#endif

#include "group.hpp"

namespace yasmin {
inline namespace v0 {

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

    /// The same, but the runs meet at page boundaries, so that no page holds elements of two members.
    static Segment aligned(const Group& group, std::size_t count, int kind = SCI_COHERENT) {
        return {count, [&](void** base, sci_distr_seg_p* segment) {
                    return sci_create_aligned_seg(group.get(), base, count, kElement, kind, segment);
                }};
    }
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
    int home(std::size_t index) const {
        return detail::checked([&] { return sci_get_home(get(), data_ + index); });
    }

private:
    using Owner = detail::Owner<sci_distr_seg_p, sci_retire_distr_seg>;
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
        detail::checked([&] { return query(&start, &bytes); });
        return {static_cast<T*>(start), bytes / kElement};
    }

    Owner handle_;
    T* data_ = nullptr;
    std::size_t size_;
};

/// A hint that this host will soon read or write `count` elements. Returns at once.
template <class T>
void prefetch(const T* first, std::size_t count, bool for_writing = false) {
    const std::size_t bytes = count > SIZE_MAX / sizeof(T[1]) ? SIZE_MAX : count * sizeof(T[1]);
    detail::checked([&] { return sci_prefetch(first, bytes, for_writing); });
}
/// The same for a contiguous range, such as a part of a segment or a vector.
template <class Range>
auto prefetch(const Range& range, bool for_writing = false) -> decltype(void(range.data())) {
    prefetch(range.data(), range.size(), for_writing);
}

} // namespace v0
} // namespace yasmin

#endif
