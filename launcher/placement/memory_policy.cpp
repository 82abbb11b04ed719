#include "launcher/placement/memory_policy.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

namespace yasmin {
namespace {

constexpr std::size_t kMaxNodes = 1024; // the most that Linux can be built for
constexpr std::size_t kBitsInWord = sizeof(unsigned long) * CHAR_BIT;

} // namespace

MemoryPolicy own_memory_policy() {
    MemoryPolicy policy{.nodes = std::vector<unsigned long>(kMaxNodes / kBitsInWord)};
    const bool told =
        ::syscall(SYS_get_mempolicy, &policy.mode, policy.nodes.data(), kMaxNodes, nullptr, 0) == 0;
    return told && policy.mode ? policy : MemoryPolicy{};
}

bool set_memory_policy(const MemoryPolicy& policy) {
    // The kernel reads one bit less than it is told.
    return ::syscall(SYS_set_mempolicy, policy.mode, policy.nodes.data(),
                     policy.nodes.size() * kBitsInWord + 1) == 0;
}

} // namespace yasmin
