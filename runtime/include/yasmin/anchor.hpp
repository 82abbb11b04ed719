// Part of yasmin.hpp: names for private objects, which posted calls can carry.
#ifndef YASMIN_ANCHOR_HPP
#define YASMIN_ANCHOR_HPP

#include <cstdint>
#include <deque>
#include <mutex>

namespace yasmin {
inline namespace v0 {
namespace detail {

/// Gives an object a name, which leads to null once the anchor is gone. The name is the address of a slot
/// that is never freed, with a count of that slot's uses in the bits that addresses leave free.
class Anchor {
public:
    using Name = std::uint64_t;

    explicit Anchor(void* object) {
        const std::scoped_lock guard(pool().mutex);
        slot_ = pool().first_free ? pool().first_free : &pool().slots.emplace_back();
        pool().first_free = slot_->next_free;
        slot_->object = object;
    }
    Anchor(const Anchor&) = delete;
    Anchor& operator=(const Anchor&) = delete;
    ~Anchor() {
        const std::scoped_lock guard(pool().mutex);
        slot_->object = nullptr;
        ++slot_->uses;
        slot_->next_free = pool().first_free;
        pool().first_free = slot_;
    }

    Name name() const { return Name{slot_->uses} << kAddressBits | reinterpret_cast<std::uintptr_t>(slot_); }
    static void* find(Name name) {
        const Slot& slot = *reinterpret_cast<const Slot*>(name & ((Name{1} << kAddressBits) - 1));
        return slot.uses == name >> kAddressBits ? slot.object : nullptr;
    }

private:
    static constexpr int kAddressBits = 48;

    struct Slot {
        void* object = nullptr;
        Slot* next_free = nullptr;
        std::uint16_t uses = 0;
    };
    struct Pool {
        std::mutex mutex;
        std::deque<Slot> slots;
        Slot* first_free = nullptr;
    };
    /// Never destroyed, since calls may arrive during the exit.
    static Pool& pool() {
        static Pool& only = *new Pool;
        return only;
    }

    Slot* slot_ = nullptr;
};

} // namespace detail
} // namespace v0
} // namespace yasmin

#endif
