#include "runtime/image/shared_globals.hpp"

#include <csignal>

#include "runtime/image/fork_copies.hpp"
#include "runtime/support/machine.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::runtime {
namespace {

constexpr const char* kCannotShare = "cannot share the program's variables";

std::size_t size_of(std::span<const AddressRange> pages) {
    std::size_t size = 0;
    for (const AddressRange range : pages) size += range.size;
    return size;
}

/// Packs the ranges into a file, from `offset` on.
std::vector<FilePages> lay_out(std::span<const AddressRange> pages, std::size_t offset) {
    std::vector<FilePages> ranges;
    for (const AddressRange range : pages) {
        ranges.push_back({reinterpret_cast<std::byte*>(range.start), range.size, static_cast<off_t>(offset)});
        offset += range.size;
    }
    return ranges;
}

/// With plain stores, since the kernel cannot wait for a page of a segment.
void restore(const Fd& file, std::span<const FilePages> ranges, std::size_t file_size) {
    const Mapping saved = Mapping::of_file(file.get(), file_size);
    for (const FilePages& range : ranges) {
        for_each_saved_run(file.get(), range, [&](const FilePages& run) {
            copy_variables(run.start, {saved.data() + run.in_file, run.size});
            return true;
        });
    }
}

} // namespace

SymmetricGlobals share_symmetric_globals(Runtime& runtime, std::span<const AddressRange> pages) {
    Group& world = runtime.groups.world();
    std::size_t stride = size_of(pages) + page_size(); // with a gap between the ranks' copies
    world.all_reduce(&stride, &stride, 1, reducer_for<std::size_t>(SCI_MAX)); // the programs may differ
    Fd file;
    OwnedSegment& segment = runtime.segments.create(
        world,
        {.kind = SCI_EXPLICIT, .sizes = std::vector(world.size(), stride), .sparse = true, .file = &file});

    // What another thread or a signal handler wrote between the copy and the mapping would be lost.
    const std::vector<FilePages> ranges = lay_out(pages, world.rank() * stride);
    const int descriptor = file.get();
    const UsedPages used(pages);
    int error = 0;
    copy_for_children(std::move(file), ranges, [&] {
        with_other_threads_stopped([&] {
            for (const FilePages& range : ranges) {
                if (!save_pages(descriptor, range, used) || !map_pages(descriptor, range)) error = errno;
            }
        });
    });
    errno = error;
    if (error) fail_errno(kCannotShare);
    return {&segment, stride};
}

void share_common_globals(Runtime& runtime, std::span<const AddressRange> pages, int kind) {
    // A signal handler would find the variables gone. This call, unlike the kernel's, lets page faults
    // through.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    Group& world = runtime.groups.world();
    const std::vector<FilePages> ranges = lay_out(pages, 0);
    Fd saved;
    if (world.rank() == 0 && !ranges.empty()) {
        saved = make_memory_file("yasmin-globals", size_of(pages));
        const UsedPages used(pages);
        for (const FilePages& range : ranges) {
            if (!save_pages(saved.get(), range, used)) fail_errno(kCannotShare);
        }
    }
    for (const FilePages& range : ranges) {
        Fd file;
        Segments::Request request = request_at_rank_zero(runtime, kind, range.size);
        request.file = &file;
        request.over = range.start;
        const Segment& segment = runtime.segments.create(world, request);
        copy_on_fork(segment, std::move(file));
    }
    if (saved) restore(saved, ranges, size_of(pages));
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Segments::Request request_at_rank_zero(const Runtime& runtime, int kind, std::size_t size) {
    std::vector<std::size_t> sizes(runtime.groups.world().size());
    sizes[0] = size;
    return {.kind = kind, .sizes = std::move(sizes), .sparse = true};
}

void copy_on_fork(const Segment& segment, Fd file) {
    if (!segment.spans_hosts())
        copy_for_children(std::move(file), {{segment.base(), segment.plan().mapped_size()}});
}

} // namespace yasmin::runtime
