#include "runtime/image/snapshot.hpp"

#include <algorithm>

#include "runtime/image/page_file.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

std::byte zeroes[64 << 10]; // no page is larger

std::byte* pointer_to(std::uintptr_t address) { return reinterpret_cast<std::byte*>(address); }
std::uintptr_t address_of(Bytes piece) { return reinterpret_cast<std::uintptr_t>(piece.data()); }

void write_differences(std::uintptr_t address, const std::byte* old, Bytes fresh) {
    for (std::size_t i = 0; i < fresh.size(); ++i) {
        if (old[i] != fresh[i]) pointer_to(address)[i] = fresh[i];
    }
}

} // namespace

void PrivateGlobals::for_each_nonzero_piece(FunctionRef<void(std::span<std::byte>)> visit) const {
    const UsedPages used(variables_);
    for (const AddressRange range : variables_) {
        used.for_each_run(range, [&](AddressRange run) {
            for (std::uintptr_t start = run.start, end = start + run.size; start < end;) {
                const std::span piece(pointer_to(start),
                                      std::min(round_up(start + 1, page_size()), end) - start);
                if (!is_zero(piece)) visit(piece);
                start += piece.size();
            }
        });
    }
}

PrivateGlobals::Pieces PrivateGlobals::pieces_of(const Snapshot& snapshot) const {
    Pieces pieces;
    for (Bytes rest = snapshot; !rest.empty();) {
        const auto piece = take<AddressRange>(rest);
        const bool fits = std::ranges::any_of(variables_, [&](AddressRange range) {
            return piece.start >= range.start && piece.start + piece.size <= range.start + range.size;
        });
        if (!fits || piece.size > std::min(rest.size(), page_size()))
            fail("the master's variables do not fit this rank's program");
        pieces.emplace_hint(pieces.end(), piece.start, rest.first(piece.size));
        rest = rest.subspan(piece.size);
    }
    return pieces;
}

PrivateGlobals::Snapshot PrivateGlobals::take_snapshot() const {
    Snapshot snapshot;
    for_each_nonzero_piece([&](Bytes piece) {
        const AddressRange range{address_of(piece), piece.size()};
        snapshot.resize(snapshot.size() + sizeof range + piece.size());
        std::byte* const contents = snapshot.data() + snapshot.size() - piece.size();
        copy_bytes(contents - sizeof range, bytes_of(range));
        copy_variables(contents, piece);
    });
    return snapshot;
}

void PrivateGlobals::restore(const Snapshot& snapshot) const {
    const Pieces pieces = pieces_of(snapshot);
    for_each_nonzero_piece([&](std::span<std::byte> piece) {
        if (!pieces.contains(address_of(piece))) copy_variables(piece.data(), {zeroes, piece.size()});
    });
    for (const auto& [address, contents] : pieces) copy_variables(pointer_to(address), contents);
}

void PrivateGlobals::update(const Snapshot& before, const Snapshot& now) const {
    Pieces old = pieces_of(before);
    for (const auto& [address, fresh] : pieces_of(now)) {
        const auto same = old.extract(address);
        write_differences(address, same ? same.mapped().data() : zeroes, fresh);
    }
    for (const auto& [address, contents] : old)
        write_differences(address, contents.data(), {zeroes, contents.size()});
}

std::vector<AddressRange> PrivateGlobals::extract_whole_pages() {
    std::vector<AddressRange> whole;
    for (const AddressRange range : std::exchange(variables_, {})) {
        const std::uintptr_t end = range.start + range.size;
        const std::uintptr_t first = std::min(round_up(range.start, page_size()), end);
        const std::uintptr_t last = std::max(end / page_size() * page_size(), first);
        if (range.start < first) variables_.push_back({range.start, first - range.start});
        if (last < end) variables_.push_back({last, end - last});
        if (first == last) continue;
        if (whole.empty() || whole.back().start + whole.back().size != first) whole.push_back({first, 0});
        whole.back().size += last - first;
    }
    return whole;
}

} // namespace yasmin::runtime
