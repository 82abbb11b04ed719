// Part of yasmin.hpp: objects on a heap.
#ifndef YASMIN_ALLOCATOR_HPP
#define YASMIN_ALLOCATOR_HPP

#include "heap.hpp"

namespace yasmin {
inline namespace v0 {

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

} // namespace v0
} // namespace yasmin

#endif
