#include "runtime/api/parmacs/globals.hpp"

#include <algorithm>

#include "runtime/support/machine.hpp"

namespace yasmin::parmacs {
namespace {

using namespace runtime;

std::byte zeroes[64 << 10]; // no page is larger

/// AddressSanitizer has red zones between the variables and watches memcpy, so this stays a loop.
void copy_unwatched(volatile std::byte* to, const std::byte* from, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) to[i] = from[i];
}

/// The contents of the next piece of a snapshot.
const std::byte* next_piece(Bytes& snapshot, std::size_t size) {
    if (!take<bool>(snapshot)) return zeroes;
    if (snapshot.size() < size) fail("the master's variables do not fit this rank's program");
    return std::exchange(snapshot, snapshot.subspan(size)).data();
}

} // namespace

Globals::Globals(std::uintptr_t first_variable) : span_{first_variable, 0} {
    std::vector<AddressRange> foreign = foreign_bytes_of_executable();
    std::sort(foreign.begin(), foreign.end(),
              [](AddressRange one, AddressRange other) { return one.start < other.start; });
    for (const AddressRange range : survey_executable().writable) {
        std::uintptr_t start = std::max(range.start, first_variable);
        const std::uintptr_t end = range.start + range.size;
        for (const AddressRange hole : foreign) {
            add(start, std::min(hole.start, end));
            start = std::max(start, hole.start + hole.size);
        }
        add(start, end);
    }
}

void Globals::add(std::uintptr_t start, std::uintptr_t end) {
    while (start < end) {
        const std::uintptr_t stop = std::min(round_up(start + 1, page_size()), end);
        pieces_.emplace_back(reinterpret_cast<std::byte*>(start), stop - start);
        span_.size = (start = stop) - span_.start;
    }
}

Globals::Snapshot Globals::take_snapshot() const {
    Snapshot snapshot;
    for (const std::span<std::byte> piece : pieces_) {
        const bool blank = is_blank(piece);
        snapshot.push_back(std::byte{!blank});
        if (blank) continue;
        snapshot.resize(snapshot.size() + piece.size());
        copy_unwatched(snapshot.data() + snapshot.size() - piece.size(), piece.data(), piece.size());
    }
    return snapshot;
}

void Globals::restore(const Snapshot& snapshot) const {
    Bytes rest = snapshot;
    for (const std::span<std::byte> piece : pieces_) {
        const std::byte* contents = next_piece(rest, piece.size());
        // A large array takes no memory before it is used.
        if (contents != zeroes || !is_blank(piece)) copy_unwatched(piece.data(), contents, piece.size());
    }
}

void Globals::update(const Snapshot& before, const Snapshot& now) const {
    Bytes rest_before = before, rest_now = now;
    for (const std::span<std::byte> piece : pieces_) {
        const std::byte *old = next_piece(rest_before, piece.size()),
                        *fresh = next_piece(rest_now, piece.size());
        for (std::size_t i = 0; old != fresh && i < piece.size(); ++i) {
            if (old[i] != fresh[i]) piece[i] = fresh[i];
        }
    }
}

std::vector<AddressRange> Globals::whole_pages() const {
    std::vector<AddressRange> ranges;
    for (const std::span<std::byte> piece : pieces_) {
        if (piece.size() != page_size()) continue;
        const auto start = reinterpret_cast<std::uintptr_t>(piece.data());
        if (ranges.empty() || ranges.back().start + ranges.back().size != start) ranges.push_back({start, 0});
        ranges.back().size += piece.size();
    }
    return ranges;
}

void Globals::note_shared(const Snapshot& snapshot) {
    if (!snapshot.empty()) update(Snapshot(pieces_.size()), snapshot);
    std::erase_if(pieces_, [](std::span<std::byte> piece) { return piece.size() == page_size(); });
}

} // namespace yasmin::parmacs
