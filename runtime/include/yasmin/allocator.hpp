// Part of yasmin.hpp: objects on a heap.
#ifndef YASMIN_ALLOCATOR_HPP
#define YASMIN_ALLOCATOR_HPP

#include <cstdint>
#include <memory>
#include <utility>

#include "heap.hpp"

namespace yasmin {
inline namespace v0 {

/// For standard containers. It means the same in every member of its heap, so a container that itself lies in
/// shared memory may be read, grown and destroyed by any of them.
///
/// Allocators of one heap are equal, whatever their homes. One goes along when its container is moved or
/// swapped, and stays when the container is assigned a copy.
template <class T>
class Allocator {
public:
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;
    using is_always_equal = std::false_type;

    /// From the world's heap: in the part of the rank that allocates, or if its host is full anywhere.
    Allocator() = default;
    /// `home` is a rank, SCI_HOME_ANY or SCI_HOME_INTERLEAVED. Any other negative one is SCI_HOME_ANY.
    explicit Allocator(int home) : home_(home >= 0 || home == SCI_HOME_INTERLEAVED ? home : SCI_HOME_ANY) {}
    /// The heap must outlive the blocks. Ranks are those of its group.
    Allocator(const Heap& heap, int home = SCI_HOME_ANY) : Allocator(home) {
        heap_ = sci_group_heap_get_id(heap.get());
    }
    Allocator(const Heap&&, int = 0) = delete;
    template <class Other>
    Allocator(const Allocator<Other>& other) noexcept : heap_(other.heap_), home_(other.home_) {}

    /// Negative unless a rank was given.
    int home() const { return home_; }

    T* allocate(std::size_t count) const {
        if (count > SIZE_MAX / sizeof(T[1])) throw std::bad_array_new_length();
        const std::size_t size = count * sizeof(T[1]);
        void* const block =
            heap_ ? sci_group_heap_aligned_alloc(sci_group_heap_find(heap_), home_, alignof(T), size)
                  : sci_heap_aligned_alloc(home_, alignof(T), size);
        return block ? static_cast<T*>(block) : throw std::bad_alloc();
    }
    void deallocate(T* block, std::size_t) const noexcept { sci_heap_free(block); }

    template <class Other>
    bool operator==(const Allocator<Other>& other) const noexcept {
        return heap_ == other.heap_;
    }
    template <class Other>
    bool operator!=(const Allocator<Other>& other) const noexcept {
        return !(*this == other);
    }

private:
    template <class>
    friend class Allocator;

    sci_heap_id_t heap_ = 0; // 0 for the world's
    int home_ = SCI_HOME_ANY;
};

// Argument-dependent lookup does not find these, so they do not clash with a program's own `make` or
// `destroy`.
namespace objects {

/// A new object in a block from that allocator, of any value type.
template <class T, class Other, class... Arguments>
T* make_with(const Allocator<Other>& allocator, Arguments&&... arguments) {
    using Plain = std::remove_cv_t<T>;
    std::unique_ptr<void, void (*)(void*)> block(Allocator<Plain>(allocator).allocate(1), sci_heap_free);
    if constexpr (std::is_constructible_v<T, Arguments...>) {
        ::new (block.get()) Plain(std::forward<Arguments>(arguments)...);
    } else {
        ::new (block.get()) Plain{std::forward<Arguments>(arguments)...};
    }
    return std::launder(static_cast<T*>(block.release()));
}

/// As `new T(arguments...)`, on the world's heap; an aggregate takes its members. Not collective.
template <class T, class... Arguments>
T* make(Arguments&&... arguments) {
    return make_with<T>(Allocator<char>(), std::forward<Arguments>(arguments)...);
}

/// As `delete`, for what `make` or `make_with` gave in any rank. Only one rank may call it.
template <class T>
void destroy(T* object) {
    if (!object) return;
    const volatile void* block = object;
    if constexpr (std::is_polymorphic_v<T>) block = dynamic_cast<const volatile void*>(object);
    object->~T();
    sci_heap_free(const_cast<void*>(block));
}

} // namespace objects

using namespace objects;

} // namespace v0
} // namespace yasmin

#endif
