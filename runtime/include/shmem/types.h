/* Part of shmem.h: the types from which the typed calls are stamped out.
 *
 * A list calls X(name, type, a) for each of its types, and hands `a` through. A DISTINCT list leaves out
 * the types that are other names for one of its own, as a generic selection must. */
#ifndef YASMIN_SHMEM_TYPES_H
#define YASMIN_SHMEM_TYPES_H
/* clang-format off */

#define YSH_SIGNED(X, a) X(int, int, a) X(long, long, a) X(longlong, long long, a)
#define YSH_UNSIGNED(X, a) \
    X(uint, unsigned, a) X(ulong, unsigned long, a) X(ulonglong, unsigned long long, a)
#define YSH_SHORTS(X, a) X(short, short, a) X(ushort, unsigned short, a)
#define YSH_FLOATS(X, a) X(float, float, a) X(double, double, a)
#define YSH_REALS(X, a) YSH_FLOATS(X, a) X(longdouble, long double, a)
#define YSH_COMPLEX(X, a) X(complexf, float _Complex, a) X(complexd, double _Complex, a)
#define YSH_EXACT_SIGNED(X, a) X(int32, int32_t, a) X(int64, int64_t, a)
#define YSH_EXACT_UNSIGNED(X, a) X(uint32, uint32_t, a) X(uint64, uint64_t, a)
#define YSH_NARROW_SIGNED(X, a) X(int8, int8_t, a) X(int16, int16_t, a)
#define YSH_NARROW_UNSIGNED(X, a) X(uint8, uint8_t, a) X(uint16, uint16_t, a)
#define YSH_WORD_ALIASES(X, a) \
    YSH_EXACT_SIGNED(X, a) YSH_EXACT_UNSIGNED(X, a) X(size, size_t, a) X(ptrdiff, ptrdiff_t, a)

/* Transfers and collectives. */
#define YSH_DISTINCT_RMA(X, a) \
    X(char, char, a) X(schar, signed char, a) X(uchar, unsigned char, a) \
    YSH_SHORTS(X, a) YSH_SIGNED(X, a) YSH_UNSIGNED(X, a) YSH_REALS(X, a)
#define YSH_RMA(X, a) \
    YSH_DISTINCT_RMA(X, a) YSH_NARROW_SIGNED(X, a) YSH_NARROW_UNSIGNED(X, a) YSH_WORD_ALIASES(X, a)
/* Here X gets a number of bits in place of a name, and of bytes in place of a type. */
#define YSH_SET_SIZES(X, a) X(32, 4, a) X(64, 8, a)
#define YSH_SIZES(X, a) X(8, 1, a) X(16, 2, a) YSH_SET_SIZES(X, a) X(128, 16, a)

/* Atomics. */
#define YSH_DISTINCT_AMO(X, a) YSH_SIGNED(X, a) YSH_UNSIGNED(X, a)
#define YSH_AMO(X, a) YSH_DISTINCT_AMO(X, a) YSH_WORD_ALIASES(X, a)
#define YSH_DISTINCT_EXTENDED_AMO(X, a) YSH_DISTINCT_AMO(X, a) YSH_FLOATS(X, a)
#define YSH_EXTENDED_AMO(X, a) YSH_AMO(X, a) YSH_FLOATS(X, a)
#define YSH_DISTINCT_BITWISE_AMO(X, a) YSH_UNSIGNED(X, a) YSH_EXACT_SIGNED(X, a)
#define YSH_BITWISE_AMO(X, a) YSH_DISTINCT_BITWISE_AMO(X, a) YSH_EXACT_UNSIGNED(X, a)

/* Waits and tests. */
#define YSH_DISTINCT_WAIT(X, a) YSH_SHORTS(X, a) YSH_DISTINCT_AMO(X, a)
#define YSH_WAIT(X, a) YSH_SHORTS(X, a) YSH_AMO(X, a)
#define YSH_OLD_WAIT(X, a) X(short, short, a) YSH_SIGNED(X, a)

/* Reductions over teams, and over active sets. */
#define YSH_DISTINCT_BITWISE_REDUCE(X, a) \
    X(uchar, unsigned char, a) X(ushort, unsigned short, a) \
    YSH_NARROW_SIGNED(X, a) YSH_DISTINCT_BITWISE_AMO(X, a)
#define YSH_BITWISE_REDUCE(X, a) \
    YSH_DISTINCT_BITWISE_REDUCE(X, a) YSH_NARROW_UNSIGNED(X, a) YSH_EXACT_UNSIGNED(X, a) X(size, size_t, a)
#define YSH_DISTINCT_ARITHMETIC(X, a) YSH_DISTINCT_RMA(X, a) YSH_COMPLEX(X, a)
#define YSH_ARITHMETIC(X, a) YSH_RMA(X, a) YSH_COMPLEX(X, a)
#define YSH_SET_ORDERED(X, a) YSH_SHORTS(X, a) YSH_DISTINCT_AMO(X, a) YSH_REALS(X, a)
#define YSH_SET_BITWISE(X, a) X(uchar, unsigned char, a) YSH_SHORTS(X, a) YSH_DISTINCT_AMO(X, a)
#define YSH_SET_ARITHMETIC(X, a) YSH_SET_ORDERED(X, a) YSH_COMPLEX(X, a)

/* Each operation of a reduction with its types. */
#define YSH_TEAM_REDUCTIONS(X) \
    YSH_BITWISE_REDUCE(X, _and) YSH_BITWISE_REDUCE(X, _or) YSH_BITWISE_REDUCE(X, _xor) \
    YSH_RMA(X, _min) YSH_RMA(X, _max) YSH_ARITHMETIC(X, _sum) YSH_ARITHMETIC(X, _prod)
#define YSH_SET_REDUCTIONS(X) \
    YSH_SET_BITWISE(X, _and) YSH_SET_BITWISE(X, _or) YSH_SET_BITWISE(X, _xor) \
    YSH_SET_ORDERED(X, _min) YSH_SET_ORDERED(X, _max) YSH_SET_ARITHMETIC(X, _sum) YSH_SET_ARITHMETIC(X, _prod)

/* clang-format on */
#endif
