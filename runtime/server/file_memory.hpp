#pragma once

#include "runtime/dsm/platform.hpp"
#include "runtime/ipc/control_block.hpp"
#include "runtime/memory/metadata_area.hpp"

namespace yasmin::runtime {

/// A host's one copy of a segment, in a memory file, and every local member's view of it.
class FileMemory final : public SegmentMemory {
public:
    FileMemory(SegmentPlan plan, Fd file, Budget& budget)
        : plan_(std::move(plan)), file_(std::move(file)), metadata_(plan_, file_), budget_(budget) {}
    FileMemory(const FileMemory&) = delete;

    const SegmentPlan& plan() const { return plan_; }

    void add_view(LocalRank rank, View& view) { views_.push_back({rank, &view}); }
    void remove_view(LocalRank rank);
    /// Frees the memory and refunds it, even if ranks still have the file mapped.
    void reclaim(Host own_host, ControlBlock& control_block);

    void install(Run pages, Bytes contents, Access access) override;
    void write_protect(Run pages) override;
    void allow_writes(Run pages) override;
    void remove(Run pages) override;
    void favour(LocalRank rank) override;
    void resume(LocalRank rank, const Fault& fault, Run pages, Access access) override;
    void read(std::uint64_t offset, std::span<std::byte> to) const override;
    void write(std::uint64_t offset, Bytes from) override;
    std::byte* data() override;
    std::atomic<std::uint32_t>* lock_words() override { return metadata_.lock_words(); }
    void clear_lock_words(std::uint64_t page) override;
    std::atomic<std::uint32_t>* page_tokens() override { return metadata_.page_tokens(); }
    bool try_heap(std::size_t number, Node rank, FunctionRef<void(HeapCall)> use) override;

private:
    struct RankView {
        LocalRank rank;
        View* view;
    };

    std::vector<RankView>::iterator find_view(LocalRank rank);
    AddressRange addresses_of(Run pages) const {
        return {plan_.base + pages.first * page_size(), pages.count * page_size()};
    }
    void punch_hole(std::uint64_t offset, std::size_t size);

    const SegmentPlan plan_;
    Fd file_;
    MetadataArea metadata_;
    Budget& budget_;
    Mapping own_view_;            // made when first needed
    std::vector<RankView> views_; // the favoured one first
};

} // namespace yasmin::runtime
