#include "runtime/image/used_pages.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/cgroup.hpp"
#include "base/standard_streams.hpp"
#include "base/text.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

/// Less than this is quicker to read than to ask about.
constexpr std::size_t kWorthAsking = 512 << 10;

/// PAGEMAP_SCAN of Linux 6.7, which older headers lack.
struct ScanRequest {
    struct Region {
        std::uint64_t start, end, categories;
    };
    static constexpr std::uint64_t kPresent = 1 << 3, kSwapped = 1 << 4;

    std::uint64_t size = sizeof(ScanRequest), flags = 0, start = 0, end = 0, walk_end = 0;
    Region* regions = nullptr;
    std::uint64_t most_regions = 0, most_pages = 0, inverted = 0, all_of = 0;
    std::uint64_t any_of = kPresent | kSwapped, returned = 0;
};

std::vector<AddressRange> anonymous_mappings() {
    std::vector<AddressRange> all;
    const std::string maps = read_if_there("/proc/self/maps");
    for (const std::string_view line : split(maps, "\n")) {
        const std::vector<std::string_view> words = split(line);
        if (words.size() < 5 || !words[1].ends_with('p') || words[4] != "0") continue;
        char* dash = nullptr;
        const std::uintptr_t start = std::strtoull(line.data(), &dash, 16);
        all.push_back({start, std::strtoull(dash + 1, nullptr, 16) - start});
    }
    return all;
}

} // namespace

UsedPages::UsedPages(std::span<const AddressRange> ranges) {
    if (std::ranges::none_of(ranges, [](AddressRange range) { return range.size >= kWorthAsking; })) return;
    page_map_ = open_descriptor([] { return open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC); });
    // An emulator's or a sandbox's answer may be empty, or about other addresses.
    bool finds_stack = false;
    const std::uintptr_t stack = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) & -page_size();
    read(stack, stack + page_size(), [&](AddressRange) { finds_stack = true; });
    if (finds_stack) anonymous_ = anonymous_mappings();
}

void UsedPages::for_each_run(AddressRange range, FunctionRef<void(AddressRange)> visit) const {
    const std::uintptr_t end = range.start + range.size;
    std::uintptr_t next = range.start;
    for (const AddressRange mapping : anonymous_) {
        const std::uintptr_t first = std::max(mapping.start, round_up(next, page_size()));
        const std::uintptr_t last = std::min(mapping.start + mapping.size, end / page_size() * page_size());
        if (first >= last) continue;
        if (next < first) visit({next, first - next});
        next = read(scan(first, last, visit), last, visit);
    }
    if (next < end) visit({next, end - next});
}

std::uintptr_t UsedPages::scan(std::uintptr_t start, std::uintptr_t end,
                               FunctionRef<void(AddressRange)> visit) const {
    while (start < end) {
        ScanRequest::Region regions[64] = {};
        ScanRequest request{
            .start = start, .end = end, .regions = regions, .most_regions = std::size(regions)};
        const long count = syscall(SYS_ioctl, page_map_.get(), _IOWR('f', 16, ScanRequest), &request);
        if (count < 0 || request.walk_end <= start) break;
        for (const ScanRequest::Region& region : std::span(regions, count)) {
            visit({region.start, region.end - region.start});
            start = region.end;
        }
        start = std::max<std::uintptr_t>(start, request.walk_end);
    }
    return start;
}

std::uintptr_t UsedPages::read(std::uintptr_t start, std::uintptr_t end,
                               FunctionRef<void(AddressRange)> visit) const {
    const auto is_used = [](std::uint64_t entry) { return entry >> 62 != 0; }; // present or swapped
    while (start < end) {
        std::uint64_t entries[1024];
        const std::size_t count = std::min(std::size(entries), (end - start) / page_size());
        const std::size_t size = count * sizeof *entries;
        if (syscall(SYS_pread64, page_map_.get(), entries, size, start / page_size() * sizeof *entries) !=
            static_cast<long>(size)) {
            break;
        }
        for (std::uint64_t *first = entries, *const last = entries + count;
             (first = std::find_if(first, last, is_used)) != last;) {
            std::uint64_t* const unused = std::find_if_not(first, last, is_used);
            visit({start + (first - entries) * page_size(), (unused - first) * page_size()});
            first = unused;
        }
        start += count * page_size();
    }
    return start;
}

} // namespace yasmin::runtime
