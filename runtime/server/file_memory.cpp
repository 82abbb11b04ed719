#include "runtime/server/file_memory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>

#include "runtime/heap/refund.hpp"
#include "runtime/profile/page_recorder.hpp"

namespace yasmin::runtime {

std::vector<FileMemory::RankView>::iterator FileMemory::find_view(LocalRank rank) {
    return std::find_if(views_.begin(), views_.end(),
                        [&](const RankView& entry) { return entry.rank == rank; });
}

void FileMemory::remove_view(LocalRank rank) {
    const auto found = find_view(rank);
    if (found == views_.end()) return;
    found->view->forget({plan_.base, plan_.mapped_size()});
    views_.erase(found);
}

void FileMemory::favour(LocalRank rank) {
    if (const auto found = find_view(rank); found != views_.end()) std::iter_swap(views_.begin(), found);
}

void FileMemory::reclaim(Host own_host, ControlBlock& control_block) {
    punch_hole(0, plan_.mapped_size());
    refund_retired(plan_, metadata_, own_host, control_block);
}

void FileMemory::install(Run pages, Bytes contents, Access access) {
    static const Mapping zeroes = Mapping::zeroes(kMaxPayload); // no run of pages is longer
    AddressRange rest = addresses_of(pages);
    if (contents.empty()) contents = {zeroes.data(), rest.size};
    for (std::size_t other = 1; access == Access::read && other < views_.size(); ++other)
        views_[other].view->expect_read_only(rest);
    for (const RankView& entry : views_) {
        const std::size_t done = entry.view->fill(rest, contents.last(rest.size).data(), access);
        rest = {rest.start + done, rest.size - done};
        if (rest.size == 0) return;
    }
    // No rank can see half a page now. Other hosts may still ask for it, so it is kept even if all have died.
    write(rest.start - plan_.base, contents.last(rest.size));
}

void FileMemory::write_protect(Run pages) {
    for (const RankView& entry : views_) entry.view->write_protect(addresses_of(pages));
    if (profile::page_recorder)
        profile::page_recorder->note_write_protected({plan_.id, pages.first * page_size()},
                                                     pages.count * page_size(), *this);
}

void FileMemory::allow_writes(Run pages) {
    for (const RankView& entry : views_) entry.view->allow_writes(addresses_of(pages));
}

void FileMemory::remove(Run pages) {
    // Ranks keep their rights to an explicit segment's pages, which no fault would give back.
    if (plan_.is_paged()) {
        for (const RankView& entry : views_) entry.view->expect_removal(addresses_of(pages));
    }
    punch_hole(pages.first * page_size(), pages.count * page_size());
}

void FileMemory::resume(LocalRank rank, const Fault& fault, Run pages, Access access) {
    if (profile::page_recorder)
        profile::page_recorder->note_served(rank, fault, plan_, *this, access == Access::write);
    find_view(rank)->view->resume(fault, addresses_of(pages), access);
}

void FileMemory::read(std::uint64_t offset, std::span<std::byte> to) const {
    if (pread(file_.get(), to.data(), to.size(), offset) != std::ssize(to)) fail_errno("cannot read a page");
}

void FileMemory::write(std::uint64_t offset, Bytes from) {
    if (pwrite(file_.get(), from.data(), from.size(), offset) != std::ssize(from))
        fail_errno("cannot write a page");
}

std::byte* FileMemory::data() {
    if (own_view_.data()) return own_view_.data();
    own_view_ = {nullptr, plan_.mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                 file_.get()};
    madvise(own_view_.data(), own_view_.size(), MADV_DONTDUMP);
    madvise(own_view_.data(), own_view_.size(), MADV_NOHUGEPAGE);
    return own_view_.data();
}

void FileMemory::clear_lock_words(std::uint64_t page) {
    punch_hole(plan_.mapped_size() + page * page_size(), page_size());
}

void FileMemory::punch_hole(std::uint64_t offset, std::size_t size) {
    checked(fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size),
            "cannot free a page");
}

bool FileMemory::try_heap(std::size_t number, Node rank, FunctionRef<void(HeapCall)> use) {
    Arena arena = arena_of(plan_, metadata_, number, budget_);
    const std::unique_lock guard(arena, std::try_to_lock);
    if (!guard) return false;
    use([&](const HeapOperation& operation, std::uint64_t offset) {
        return run_on(arena, operation, offset, rank);
    });
    return true;
}

} // namespace yasmin::runtime
