#include "runtime/heap/interleaved_blocks.hpp"

#include <set>

#include "runtime/heap/bad_free.hpp"

namespace yasmin::runtime {

using Op = HeapOperation::Op;

void add_striped_areas(Layout& layout, bool partial) {
    std::set<Host> hosts;
    std::vector<std::uint32_t> all;
    for (std::uint32_t member = 0; member < layout.parts.size(); ++member) {
        if (hosts.insert(layout.parts[member].host).second) all.push_back(member);
    }
    const auto add = [&](std::vector<std::uint32_t> homes) {
        const std::uint64_t size = homes.size() * layout.part_size(0);
        layout.striped_areas.push_back({std::exchange(layout.size, layout.size + size), std::move(homes)});
    };
    add(all);
    for (const std::size_t groups : {4, 2}) { // without each quarter of the hosts, and then each half
        for (std::size_t group = 0; partial && group < groups; ++group) {
            std::vector<std::uint32_t> rest = all;
            rest.erase(rest.begin() + all.size() * group / groups,
                       rest.begin() + all.size() * (group + 1) / groups);
            const auto is_same = [&](const Layout::StripedArea& area) { return area.homes == rest; };
            if (rest.size() > 1 &&
                std::none_of(layout.striped_areas.begin(), layout.striped_areas.end(), is_same))
                add(std::move(rest));
        }
    }
}

/// In all the hosts or in none.
bool InterleavedBlocks::add_shares(Op op, std::span<const std::uint32_t> homes, std::size_t share) {
    std::size_t added = 0;
    while (added < homes.size() && parts_.run({.op = op, .size = share}, homes[added])) ++added;
    if (added < homes.size()) remove_shares(homes.first(added), share);
    return added == homes.size();
}

void InterleavedBlocks::remove_shares(std::span<const std::uint32_t> homes, std::size_t share) {
    for (const std::uint32_t member : homes) parts_.run({.op = Op::remove_share, .size = share}, member);
}

std::byte* InterleavedBlocks::allocate_in(std::size_t arena, std::size_t size, std::size_t alignment,
                                          std::size_t overdraft) {
    const Layout::StripedArea& area = *parts_.plan().area_of(arena);
    if (!can_align(alignment) || size > area.homes.size() * layout_.part_size(0)) return nullptr;
    const std::size_t share = divide_up(size, area.row()) * Layout::kStripe;
    const std::size_t overdrawn = overdraft / area.row() * Layout::kStripe;
    if (!add_shares(Op::add_share, area.homes, share - overdrawn)) return nullptr;
    if (overdrawn > 0 && !add_shares(Op::overdraw_share, area.homes, overdrawn))
        return remove_shares(area.homes, share - overdrawn), nullptr;
    const std::uint64_t result = parts_.run({Op::allocate, 1, share, Layout::kStripe}, arena);
    if (result == kHeapFull) return remove_shares(area.homes, share), nullptr;
    return parts_.address_of(arena, result & ~kZeroedBlock);
}

std::byte* InterleavedBlocks::allocate(std::size_t size, std::size_t alignment) {
    for (std::size_t arena = layout_.parts.size(); arena < parts_.plan().arenas(); ++arena) {
        if (std::byte* const block = allocate_in(arena, size, alignment, 0)) return block;
    }
    return nullptr;
}

std::byte* InterleavedBlocks::allocate_double(const std::byte* half, std::size_t size,
                                              std::size_t alignment) {
    return allocate_in(locate(half).arena, size, alignment, size / 2);
}

InterleavedBlocks::Location InterleavedBlocks::locate(const std::byte* block) const {
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(block) - parts_.plan().base;
    const Layout::StripedArea& area = layout_.area_at(offset);
    return {area, parts_.plan().arena_at(offset), (offset - area.start) / area.homes.size(),
            (offset - area.start) % area.row() == 0};
}

void InterleavedBlocks::free(const std::byte* block) {
    const auto [area, arena, offset, is_exact] = locate(block);
    if (!is_exact) refuse(block);
    const std::size_t share = parts_.run({Op::withdraw}, arena, offset);
    for (std::size_t host = 0; host < area.homes.size(); ++host)
        parts_.release_share(block + host * Layout::kStripe, share);
    parts_.run({Op::note_released}, arena, offset);
}

std::size_t InterleavedBlocks::size_of(const std::byte* block) {
    const auto [area, arena, offset, is_exact] = locate(block);
    return is_exact ? parts_.run({Op::measure}, arena, offset) * area.homes.size() : 0;
}

void InterleavedBlocks::refuse(const std::byte* block) {
    const Location location = locate(block);
    if (location.is_exact) parts_.run({Op::refuse}, location.arena, location.offset);
    parts_.end_job(describe_bad_free(block, {0, parts_.own_rank(), Arena::BadFree::kUnknown}, 0));
}

} // namespace yasmin::runtime
