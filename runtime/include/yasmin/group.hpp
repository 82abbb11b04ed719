// Part of yasmin.hpp: groups, and their collective calls.
#ifndef YASMIN_GROUP_HPP
#define YASMIN_GROUP_HPP

#include <complex>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "owner.hpp"
#include "session.hpp"

namespace yasmin {
inline namespace v0 {

namespace detail {

template <class T>
constexpr sci_type_t type_of() {
    if constexpr (std::is_same_v<T, bool>) {
        return SCI_BOOL;
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        constexpr bool kSigned = std::is_signed_v<T>;
        if (sizeof(T) == 1) return kSigned ? SCI_INT8 : SCI_UINT8;
        if (sizeof(T) == 2) return kSigned ? SCI_INT16 : SCI_UINT16;
        if (sizeof(T) == 4) return kSigned ? SCI_INT32 : SCI_UINT32;
        return kSigned ? SCI_INT64 : SCI_UINT64;
    } else if constexpr (std::is_same_v<T, long double>) {
        return SCI_LONG_DOUBLE;
    } else if constexpr (std::is_floating_point_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)) {
        return sizeof(T) == 4 ? SCI_FLOAT : SCI_DOUBLE;
    } else if constexpr (std::is_same_v<T, std::complex<float>>) {
        return SCI_FLOAT_COMPLEX;
    } else if constexpr (std::is_same_v<T, std::complex<double>>) {
        return SCI_DOUBLE_COMPLEX;
    } else {
        static_assert(std::is_same_v<T, std::complex<long double>>,
                      "reduce bool, integers of up to 8 bytes, floating-point numbers or std::complex");
        return SCI_LONG_DOUBLE_COMPLEX;
    }
}

inline int retire_unless_world(sci_group_p group) {
    return group == sci_world() ? SCI_OK : sci_group_retire(group);
}

} // namespace detail

/// False for a rank that a split has left out.
class Group {
public:
    static Group world() { return Group(Owner(sci_world())); }

    explicit operator bool() const { return handle_ != nullptr; }
    sci_group_p get() const { return handle_.get(); }
    int rank() const {
        return detail::checked([&] { return sci_get_rank(get()); });
    }
    int size() const {
        return detail::checked([&] { return sci_get_groupsize(get()); });
    }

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

    void barrier() const {
        detail::checked([&] { return sci_barrier(get()); });
    }

    template <class T>
    [[nodiscard]] T broadcast(T value, int root) const {
        static_assert(std::is_trivially_copyable_v<T>);
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        detail::checked([&] { return sci_broadcast(get(), &value, sizeof(T), root); });
        return value;
    }
    template <class T>
    [[nodiscard]] T reduce(T value, sci_op_t op = SCI_SUM) const {
        reduce(&value, &value, 1, op);
        return value;
    }
    template <class T>
    void reduce(const T* in, T* out, std::size_t count, sci_op_t op = SCI_SUM) const {
        detail::checked([&] { return sci_reduce(get(), in, out, count, detail::type_of<T>(), op); });
    }
    template <class T>
    [[nodiscard]] std::vector<T> all_gather(const T& mine) const {
        static_assert(std::is_trivially_copyable_v<T>);
        // A vector of bool is no array.
        std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> all(size(), mine);
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        detail::checked([&] { return sci_allgather(get(), &mine, sizeof(T), all.data()); });
        if constexpr (std::is_same_v<T, bool>) {
            return {all.begin(), all.end()};
        } else {
            return all;
        }
    }
    /// `send` has the same number of elements for each member, in their order. So has the result, from each.
    template <class T>
    [[nodiscard]] std::vector<T> all_to_all(const std::vector<T>& send) const {
        static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
        if (send.size() % size() != 0)
            throw Error(SCI_ERR_ARGUMENT, "all_to_all: the vector's size must be a multiple of the group's");
        std::vector<T> received(send);
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        const std::size_t bytes_each = send.size() / size() * sizeof(T);
        detail::checked([&] { return sci_alltoall(get(), send.data(), received.data(), bytes_each); });
        return received;
    }
    /// `send` has a vector of any size for each member. The result has one from each.
    template <class T>
    [[nodiscard]] std::vector<std::vector<T>> all_to_all(const std::vector<std::vector<T>>& send) const {
        static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
        if (send.size() != static_cast<std::size_t>(size()))
            throw Error(SCI_ERR_ARGUMENT, "all_to_all: there must be one vector for each member");
        constexpr std::size_t kWidth = sizeof(T); // NOLINT(bugprone-sizeof-expression)
        std::vector<std::size_t> send_bytes(send.size());
        for (std::size_t i = 0; i < send.size(); ++i) send_bytes[i] = send[i].size() * kWidth;
        std::vector<T> packed;
        packed.reserve(std::accumulate(send_bytes.begin(), send_bytes.end(), std::size_t{0}) / kWidth);
        for (const std::vector<T>& block : send) packed.insert(packed.end(), block.begin(), block.end());
        const std::vector<std::size_t> receive_bytes = all_to_all(send_bytes);
        std::vector<T> all(std::accumulate(receive_bytes.begin(), receive_bytes.end(), std::size_t{0}) /
                           kWidth);
        detail::checked([&] {
            return sci_alltoallv(get(), packed.data(), send_bytes.data(), all.data(), receive_bytes.data());
        });
        std::vector<std::vector<T>> received(send.size());
        const T* next = all.data();
        for (std::size_t i = 0; i < send.size(); next += received[i++].size())
            received[i].assign(next, next + receive_bytes[i] / kWidth);
        return received;
    }

private:
    using Owner = detail::Owner<sci_group_p, detail::retire_unless_world>;

    explicit Group(Owner handle) : handle_(std::move(handle)) {}
    template <class Create>
    static Group subgroup(const Create& create) {
        return Group(detail::made<Owner>(create));
    }

    Owner handle_;
};

/// Hands out loop indices, from 0 on.
class Counter {
public:
    explicit Counter(const Group& group)
        : handle_(detail::made<Owner>(
              [&](sci_counter_p* counter) { return sci_counter_create(group.get(), counter); })) {}

    std::int64_t next(std::int64_t count = 1) { return sci_counter_next(handle_.get(), count); }
    /// Collective.
    void reset() {
        detail::checked([&] { return sci_counter_reset(handle_.get()); });
    }

private:
    using Owner = detail::Owner<sci_counter_p, sci_counter_retire>;
    Owner handle_;
};

} // namespace v0
} // namespace yasmin

#endif
