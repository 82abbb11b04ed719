#pragma once

#include "runtime/heap/parts.hpp"

namespace yasmin::runtime {

/// Blocks in a heap's stripes, of which every host is home to an equal share. One arena chooses their
/// addresses, and each host's first member has the share charged. Freeing one releases its memory at once.
class InterleavedBlocks {
public:
    explicit InterleavedBlocks(Parts& parts)
        : parts_(parts), homes_(parts.plan().layout.stripe_homes), arena_(parts.plan().layout.parts.size()) {}

    /// A stripe on each host. 0 if the heap has no stripes.
    std::size_t row() const { return homes_.size() * Layout::kStripe; }

    /// Zeroed. Null if there are no stripes, or a host has no room for its share. `overdraft` of the bytes
    /// need no room.
    std::byte* allocate(std::size_t size, std::size_t alignment, std::size_t overdraft = 0);
    void free(const std::byte* block);
    /// 0 if no block starts there.
    std::size_t size_of(const std::byte* block);
    /// Ends the job, because no block starts there.
    void refuse(const std::byte* block);

private:
    std::uint64_t offset_of(const std::byte* block) const;
    bool add_shares(std::size_t share);

    Parts& parts_;
    const std::vector<std::uint32_t>& homes_;
    const std::size_t arena_;
};

} // namespace yasmin::runtime
