// Copies a program's private variables from one rank to another, as fork would.
#pragma once

#include "runtime/image/executable.hpp"

namespace yasmin::runtime {

/// The program's own variables that are not in shared memory.
class PrivateGlobals {
public:
    /// For each piece a byte that says whether it is other than zeroes, and if so its contents.
    using Snapshot = std::vector<std::byte>;

    explicit PrivateGlobals(std::span<const AddressRange> variables);

    Snapshot take_snapshot() const;
    /// Makes the variables what they were in the snapshot.
    void restore(const Snapshot& snapshot) const;
    /// Writes only the bytes that differ between two snapshots, so other threads may be running.
    void update(const Snapshot& before, const Snapshot& now) const;

    /// Returns the ranges of pages that hold nothing but these variables, which can therefore be shared, and
    /// leaves them out from now on.
    std::vector<AddressRange> extract_whole_pages();

private:
    std::vector<std::span<std::byte>> pieces_; // each within one page
};

} // namespace yasmin::runtime
