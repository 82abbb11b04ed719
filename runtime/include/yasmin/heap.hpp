// Part of yasmin.hpp: a group's own heap.
#ifndef YASMIN_HEAP_HPP
#define YASMIN_HEAP_HPP

#include <new>

#include "group.hpp"

namespace yasmin {
inline namespace v0 {

/// A group's own heap. Its blocks go back with sci_heap_free, or with the heap.
class Heap {
public:
    explicit Heap(const Group& group, std::size_t bytes_per_rank = 0, int kind = SCI_COHERENT)
        : handle_(detail::made<Owner>([&](sci_heap_p* heap) {
              return sci_group_heap_create(group.get(), bytes_per_rank, kind, heap);
          })) {}

    sci_heap_p get() const { return handle_.get(); }
    /// `rank` may also be SCI_HOME_ANY or SCI_HOME_INTERLEAVED. Throws std::bad_alloc.
    void* allocate(int rank, std::size_t size, std::size_t alignment = alignof(std::max_align_t)) const {
        void* const block = sci_group_heap_aligned_alloc(get(), rank, alignment, size);
        return block ? block : throw std::bad_alloc();
    }

private:
    using Owner = detail::Owner<sci_heap_p, sci_group_heap_retire>;
    Owner handle_;
};

} // namespace v0
} // namespace yasmin

#endif
