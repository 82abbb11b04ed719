#pragma once

#include <type_traits>

#include "runtime/include/yasmin.h"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// An operation on arrays of one type.
struct Reducer {
    /// into[i] = into[i] op from[i]. Null if the type has no such operation.
    void (*combine)(void* into, const void* from, std::size_t count) = nullptr;
    std::size_t width = 0;
    /// Equal in all ranks exactly when the operation and the type are.
    std::uint32_t identity = 0;
};

namespace reducers {

template <class Value, sci_op_t op>
Value apply(Value one, Value other) {
    if constexpr (op == SCI_MIN)
        return other < one ? other : one;
    else if constexpr (op == SCI_MAX)
        return one < other ? other : one;
    else if constexpr (op == SCI_AND)
        return one & other;
    else if constexpr (op == SCI_OR)
        return one | other;
    else if constexpr (op == SCI_XOR)
        return one ^ other;
    else if constexpr (std::is_same_v<Value, bool>)
        return op == SCI_SUM ? one || other : one && other;
    else if constexpr (std::is_integral_v<Value>) { // wraps around, signed or not
        Value result;
        op == SCI_SUM ? __builtin_add_overflow(one, other, &result)
                      : __builtin_mul_overflow(one, other, &result);
        return result;
    } else
        return op == SCI_SUM ? one + other : one * other;
}

template <class Value, sci_op_t op>
void combine(void* __restrict into, const void* __restrict from, std::size_t count) {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
        static_cast<Value*>(into)[i] =
            apply<Value, op>(static_cast<Value*>(into)[i], static_cast<const Value*>(from)[i]);
    }
}

} // namespace reducers

template <class Value>
constexpr Reducer reducer_for(sci_op_t op) {
    Reducer reducer{.width = sizeof(Value),
                    .identity = static_cast<std::uint32_t>(
                        op | std::is_integral_v<Value> << 4 | std::is_signed_v<Value> << 5 |
                        std::is_same_v<Value, bool> << 6 | sizeof(Value) << 7)};
    if (op == SCI_SUM) reducer.combine = reducers::combine<Value, SCI_SUM>;
    if (op == SCI_PRODUCT) reducer.combine = reducers::combine<Value, SCI_PRODUCT>;
    if constexpr (std::is_arithmetic_v<Value>) {
        if (op == SCI_MIN) reducer.combine = reducers::combine<Value, SCI_MIN>;
        if (op == SCI_MAX) reducer.combine = reducers::combine<Value, SCI_MAX>;
    }
    if constexpr (std::is_integral_v<Value>) {
        if (op == SCI_AND) reducer.combine = reducers::combine<Value, SCI_AND>;
        if (op == SCI_OR) reducer.combine = reducers::combine<Value, SCI_OR>;
        if (op == SCI_XOR) reducer.combine = reducers::combine<Value, SCI_XOR>;
    }
    return reducer;
}

} // namespace yasmin::runtime
