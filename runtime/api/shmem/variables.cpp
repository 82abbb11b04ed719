// These pages hold AddressSanitizer's red zones, so only the kernel copies them, called directly.
#include "runtime/api/shmem/variables.hpp"

#include <sys/syscall.h>

#include "runtime/memory/executable.hpp"
#include "runtime/memory/fork_copies.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::shmem {
namespace {

using namespace runtime;

/// Pages of zeroes are left out, so that a large array takes no memory before it is used.
bool move_into(int file, const FilePages& pages) {
    for (std::size_t start = 0; start < pages.size;) {
        std::size_t end = start;
        while (end < pages.size && !is_blank({pages.start + end, page_size()})) end += page_size();
        if (!transfer(SYS_pwrite64, file,
                      {pages.start + start, end - start, pages.in_file + static_cast<off_t>(start)}))
            return false;
        start = end + page_size();
    }
    return syscall(SYS_mmap, pages.start, pages.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                   pages.in_file) != -1;
}

} // namespace

Variables share_variables(Runtime& runtime) {
    Variables variables{};
    const Executable executable = survey_executable();
    variables.image.start = executable.image.start;
    variables.image.size = executable.image.size;
    std::vector<FilePages> ranges;
    for (const AddressRange range : executable.writable)
        ranges.push_back({reinterpret_cast<std::byte*>(range.start), range.size});
    std::size_t stride = page_size(); // a gap between the PEs' copies
    for (const FilePages& pages : ranges) stride += pages.size;
    Group& world = runtime.groups.world();
    world.all_reduce(&stride, &stride, 1, reducer_for<std::size_t>(SCI_MAX)); // the programs may differ

    Fd file;
    variables.segment = &runtime.segments.create(
        world,
        {.kind = SCI_EXPLICIT, .sizes = std::vector(world.size(), stride), .sparse = true, .file = &file});
    std::size_t offset = 0;
    for (FilePages& pages : ranges) {
        pages.in_file = world.rank() * stride + offset;
        variables.writable.push_back({reinterpret_cast<std::uintptr_t>(pages.start), pages.size,
                                      variables.segment->base() + offset, stride});
        offset += pages.size;
    }

    // What another thread or a signal handler wrote between the copy and the mapping would be lost.
    int error = 0;
    const int descriptor = file.get();
    copy_for_children(std::move(file), ranges, [&] {
        with_other_threads_stopped([&] {
            for (const FilePages& pages : ranges) {
                if (!move_into(descriptor, pages)) error = errno;
            }
        });
    });
    errno = error;
    if (error) fail_errno("cannot share the program's variables");
    return variables;
}

} // namespace yasmin::shmem
