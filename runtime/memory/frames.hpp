#pragma once

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// A host's one copy of a segment's pages, and every local member's view of it. Offsets are in the segment.
class Frames {
public:
    Frames(Fd file, std::uintptr_t base) : file_(std::move(file)), base_(base) {}

    const Fd& file() const { return file_; }

    void add_view(View& view) { views_.push_back(&view); }
    void remove_view(View& view) { std::erase(views_, &view); }
    bool has_view(const View& view) const;
    bool has_views() const { return !views_.empty(); }
    /// Pages that arrive from now on are mapped into this view straight away; others map them on first use.
    void favour(View& view);

    /// Empty `contents` stand for zeroes.
    void install(std::size_t offset, std::size_t size, Bytes contents, Access access);
    void forbid_writes(std::size_t offset, std::size_t size);
    void remove(std::size_t offset, std::size_t size);

    /// For pages that are present.
    void read(std::size_t offset, std::span<std::byte> to) const;
    void write(std::size_t offset, Bytes from);

private:
    Fd file_;
    std::uintptr_t base_;
    std::vector<View*> views_; // the favoured one first
};

} // namespace yasmin::runtime
