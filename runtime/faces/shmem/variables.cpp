// These pages hold AddressSanitizer's red zones, so only the kernel copies them, called directly.
#include "runtime/faces/shmem/variables.hpp"

#include <sys/syscall.h>

#include "runtime/memory/executable.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::shmem {
namespace {

using namespace runtime;

/// Whole pages of the executable, and where they lie in the segment's file.
struct Pages {
    std::byte* start;
    std::size_t size;
    off_t in_file = 0;
};

/// It is never destroyed, because a program may fork from its exit handlers.
struct Shared {
    Fd file;
    std::vector<Pages> ranges;
}* shared = nullptr;

thread_local std::vector<Mapping>* copies_for_child = nullptr;

bool transfer(long call, int file, std::byte* memory, std::size_t size, off_t offset) {
    for (std::size_t done = 0; done < size;) {
        const long count = syscall(call, file, memory + done, size - done, offset + done);
        if (count < 0) return false;
        done += count;
    }
    return true;
}

/// Pages of zeroes are left out, so that a large array takes no memory before it is used.
bool move_into(int file, const Pages& pages) {
    for (std::size_t start = 0; start < pages.size;) {
        std::size_t end = start;
        while (end < pages.size && !is_blank({pages.start + end, page_size()})) end += page_size();
        if (!transfer(SYS_pwrite64, file, pages.start + start, end - start, pages.in_file + start))
            return false;
        start = end + page_size();
    }
    return syscall(SYS_mmap, pages.start, pages.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                   pages.in_file) != -1;
}

Mapping private_copy(int file, const Pages& pages) {
    Mapping copy = Mapping::zeroes(pages.size);
    const off_t end = pages.in_file + pages.size;
    for (off_t start = pages.in_file; (start = lseek(file, start, SEEK_DATA)) >= 0 && start < end;) {
        const off_t hole = std::min(lseek(file, start, SEEK_HOLE), end);
        if (!transfer(SYS_pread64, file, copy.data() + (start - pages.in_file), hole - start, start))
            fail_errno("cannot copy the program's variables");
        start = hole;
    }
    return copy;
}

/// The copy is made before the fork, since the parent goes on writing while the child starts.
void before_fork() {
    if (!shared) return;
    try {
        copies_for_child = new std::vector<Mapping>;
        for (const Pages& pages : shared->ranges)
            copies_for_child->push_back(private_copy(shared->file.get(), pages));
    } catch (const std::exception& error) {
        die(fmt::format("fork: {}", error.what()));
    }
}

void in_parent() { delete std::exchange(copies_for_child, nullptr); }

void in_child() {
    if (!copies_for_child) return;
    for (std::size_t i = 0; i < shared->ranges.size(); ++i) {
        const Pages& pages = shared->ranges[i];
        if (mremap((*copies_for_child)[i].data(), pages.size, pages.size, MREMAP_MAYMOVE | MREMAP_FIXED,
                   pages.start) == MAP_FAILED) {
            die("fork: cannot give the child its own copy of the program's variables");
        }
    }
    delete std::exchange(copies_for_child, nullptr);
    delete std::exchange(shared, nullptr);
}

// Registered as the library loads, so that the program's own handlers run before the copy is made, and in
// the child after it is in place.
const int fork_hooks = pthread_atfork(before_fork, in_parent, in_child);

} // namespace

Variables share_variables(Runtime& runtime) {
    Variables variables{};
    const Executable executable = survey_executable();
    variables.image.start = executable.image.start;
    variables.image.size = executable.image.size;
    std::vector<Pages> ranges;
    for (const AddressRange range : executable.writable)
        ranges.push_back({reinterpret_cast<std::byte*>(range.start), range.size});
    std::size_t stride = page_size(); // a gap between the PEs' copies
    for (const Pages& pages : ranges) stride += pages.size;
    Group& world = runtime.groups.world();
    world.all_reduce(&stride, &stride, 1, reducer_for<std::size_t>(SCI_MAX)); // the programs may differ

    Fd file;
    variables.segment = &runtime.segments.create(
        world,
        {.kind = SCI_EXPLICIT, .sizes = std::vector(world.size(), stride), .sparse = true, .file = &file});
    std::size_t offset = 0;
    for (Pages& pages : ranges) {
        pages.in_file = world.rank() * stride + offset;
        variables.writable.push_back({reinterpret_cast<std::uintptr_t>(pages.start), pages.size,
                                      variables.segment->base() + offset, stride});
        offset += pages.size;
    }

    // What another thread or a signal handler wrote between the copy and the mapping would be lost.
    auto* moved = new Shared{std::move(file), std::move(ranges)};
    int error = 0;
    with_other_threads_halted([&] {
        for (const Pages& pages : moved->ranges) error = move_into(moved->file.get(), pages) ? error : errno;
        std::swap(shared, moved);
    });
    delete moved;
    errno = error;
    if (error) fail_errno("cannot share the program's variables");
    return variables;
}

} // namespace yasmin::shmem
