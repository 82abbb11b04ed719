#include "runtime/image/fork_copies.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <mutex>

#include "base/mapping.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

struct Shared {
    Fd file;
    std::vector<FilePages> ranges;
};
/// Never destroyed, because a program may fork from its exit handlers.
std::vector<Shared>& all_shared = *new std::vector<Shared>;

std::mutex forking;

struct Copy {
    Mapping memory;
    std::byte* belongs_at;
};
thread_local std::vector<Copy>* copies_for_child = nullptr;

Mapping private_copy(int file, const FilePages& pages) {
    Mapping copy = Mapping::zeroes(pages.size);
    if (!load_pages(file, {copy.data(), pages.size, pages.in_file}))
        fail_errno("cannot copy the program's memory");
    return copy;
}

/// The copy is made before the fork, since the parent goes on writing while the child starts.
void before_fork() {
    forking.lock();
    if (all_shared.empty()) return;
    try {
        copies_for_child = new std::vector<Copy>;
        for (const Shared& shared : all_shared) {
            for (const FilePages& pages : shared.ranges)
                copies_for_child->push_back({private_copy(shared.file.get(), pages), pages.start});
        }
    } catch (const std::exception& error) {
        die(fmt::format("fork: {}", error.what()));
    }
}

void in_parent() {
    forking.unlock();
    delete std::exchange(copies_for_child, nullptr);
}

void in_child() {
    forking.unlock();
    if (!copies_for_child) return;
    for (const Copy& copy : *copies_for_child) {
        const std::size_t size = copy.memory.size();
        if (mremap(copy.memory.data(), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, copy.belongs_at) ==
            MAP_FAILED)
            die("fork: cannot give the child its own copy of the program's memory");
    }
    delete std::exchange(copies_for_child, nullptr);
    all_shared.clear();
}

// Registered as the library loads, so that the program's own handlers run before the copy is made, and in
// the child after it is in place.
const int fork_hooks = pthread_atfork(before_fork, in_parent, in_child);

} // namespace

void copy_for_children(Fd file, std::vector<FilePages> ranges, FunctionRef<void()> map) {
    const std::scoped_lock guard(forking);
    map();
    all_shared.push_back({std::move(file), std::move(ranges)});
}

} // namespace yasmin::runtime
