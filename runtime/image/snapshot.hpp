// Copies a program's private variables from one rank to another, as fork would.
#pragma once

#include <map>

#include "runtime/image/executable.hpp"

namespace yasmin::runtime {

/// The program's own variables that are not in shared memory.
class PrivateGlobals {
public:
    /// For each piece that is not all zeroes, in order, its AddressRange and its contents. A piece is what
    /// one page has of a range of variables.
    using Snapshot = std::vector<std::byte>;

    explicit PrivateGlobals(std::span<const AddressRange> variables)
        : variables_(variables.begin(), variables.end()) {}

    Snapshot take_snapshot() const;
    /// Makes the variables what they were in the snapshot.
    void restore(const Snapshot& snapshot) const;
    /// Writes only the bytes that differ between two snapshots, so other threads may be running.
    void update(const Snapshot& before, const Snapshot& now) const;

    /// Returns the ranges of pages that hold nothing but these variables, which can therefore be shared, and
    /// leaves them out from now on.
    std::vector<AddressRange> extract_whole_pages();

private:
    using Pieces = std::map<std::uintptr_t, Bytes>; // by address

    void for_each_nonzero_piece(FunctionRef<void(std::span<std::byte>)> visit) const;
    Pieces pieces_of(const Snapshot& snapshot) const;

    std::vector<AddressRange> variables_;
};

} // namespace yasmin::runtime
