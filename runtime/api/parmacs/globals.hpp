#pragma once

#include "runtime/memory/executable.hpp"

namespace yasmin::parmacs {

/// The program's own global and static variables, as the master copies them to the other ranks.
class Globals {
public:
    /// For each piece a byte that says whether it is other than zeroes, and if so its contents.
    using Snapshot = std::vector<std::byte>;

    explicit Globals(std::uintptr_t first_variable);

    /// Covers them all.
    runtime::AddressRange span() const { return span_; }

    Snapshot take_snapshot() const;
    /// Makes the variables what they were in the snapshot.
    void restore(const Snapshot& snapshot) const;
    /// Writes only the bytes that differ between two snapshots, so workers may be running.
    void update(const Snapshot& before, const Snapshot& now) const;

    /// The stretches of pages that hold nothing but these variables.
    std::vector<runtime::AddressRange> whole_pages() const;
    /// For when those pages have been replaced by shared zeroes: writes a snapshot back, if one is given,
    /// and leaves them out from then on.
    void note_shared(const Snapshot& snapshot);

private:
    void add(std::uintptr_t start, std::uintptr_t end);

    std::vector<std::span<std::byte>> pieces_;
    runtime::AddressRange span_;
};

} // namespace yasmin::parmacs
