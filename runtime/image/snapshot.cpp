#include "runtime/image/snapshot.hpp"

#include <algorithm>

#include "runtime/image/page_file.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

std::byte zeroes[64 << 10]; // no page is larger

/// The contents of the next piece of a snapshot.
const std::byte* next_piece(Bytes& snapshot, std::size_t size) {
    if (!take<bool>(snapshot)) return zeroes;
    if (snapshot.size() < size) fail("the master's variables do not fit this rank's program");
    return std::exchange(snapshot, snapshot.subspan(size)).data();
}

} // namespace

PrivateGlobals::PrivateGlobals(std::span<const AddressRange> variables) {
    for (const AddressRange range : variables) {
        for (std::uintptr_t start = range.start, end = start + range.size; start < end;) {
            const std::uintptr_t stop = std::min(round_up(start + 1, page_size()), end);
            pieces_.emplace_back(reinterpret_cast<std::byte*>(start), stop - start);
            start = stop;
        }
    }
}

PrivateGlobals::Snapshot PrivateGlobals::take_snapshot() const {
    Snapshot snapshot;
    for (const std::span<std::byte> piece : pieces_) {
        const bool zero = is_zero(piece);
        snapshot.push_back(std::byte{!zero});
        if (zero) continue;
        snapshot.resize(snapshot.size() + piece.size());
        copy_variables(snapshot.data() + snapshot.size() - piece.size(), piece);
    }
    return snapshot;
}

void PrivateGlobals::restore(const Snapshot& snapshot) const {
    Bytes rest = snapshot;
    for (const std::span<std::byte> piece : pieces_) {
        const std::byte* contents = next_piece(rest, piece.size());
        // A large array takes no memory before it is used.
        if (contents != zeroes || !is_zero(piece)) copy_variables(piece.data(), {contents, piece.size()});
    }
}

void PrivateGlobals::update(const Snapshot& before, const Snapshot& now) const {
    Bytes rest_before = before, rest_now = now;
    for (const std::span<std::byte> piece : pieces_) {
        const std::byte *old = next_piece(rest_before, piece.size()),
                        *fresh = next_piece(rest_now, piece.size());
        for (std::size_t i = 0; old != fresh && i < piece.size(); ++i) {
            if (old[i] != fresh[i]) piece[i] = fresh[i];
        }
    }
}

std::vector<AddressRange> PrivateGlobals::extract_whole_pages() {
    std::vector<AddressRange> ranges;
    for (const std::span<std::byte> piece : pieces_) {
        if (piece.size() != page_size()) continue;
        const auto start = reinterpret_cast<std::uintptr_t>(piece.data());
        if (ranges.empty() || ranges.back().start + ranges.back().size != start) ranges.push_back({start, 0});
        ranges.back().size += piece.size();
    }
    std::erase_if(pieces_, [](std::span<std::byte> piece) { return piece.size() == page_size(); });
    return ranges;
}

} // namespace yasmin::runtime
