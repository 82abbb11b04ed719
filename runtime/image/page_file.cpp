#include "runtime/image/page_file.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

FilePages run_of(const FilePages& pages, std::size_t start, std::size_t end) {
    return {pages.start + start, end - start, pages.in_file + static_cast<off_t>(start)};
}

/// Repeats SYS_pread64 or SYS_pwrite64 until all is moved.
bool transfer(long call, int file, const FilePages& pages) {
    for (std::size_t done = 0; done < pages.size;) {
        const long count = syscall(call, file, pages.start + done, pages.size - done, pages.in_file + done);
        if (count <= 0) return false;
        done += count;
    }
    return true;
}

bool save_nonzero_pages(int file, const FilePages& pages) {
    for (std::size_t start = 0; start < pages.size;) {
        std::size_t end = start;
        while (end < pages.size && !is_zero({pages.start + end, page_size()})) end += page_size();
        if (!transfer(SYS_pwrite64, file, run_of(pages, start, end))) return false;
        start = end + page_size();
    }
    return true;
}

} // namespace

bool save_pages(int file, const FilePages& pages, const UsedPages& used) {
    const auto first = reinterpret_cast<std::uintptr_t>(pages.start);
    bool saved = true;
    used.for_each_run({first, pages.size}, [&](AddressRange run) {
        saved =
            saved && save_nonzero_pages(file, run_of(pages, run.start - first, run.start - first + run.size));
    });
    return saved;
}

bool load_pages(int file, const FilePages& pages) {
    return for_each_saved_run(file, pages,
                              [&](const FilePages& run) { return transfer(SYS_pread64, file, run); });
}

bool map_pages(int file, const FilePages& pages) {
    return syscall(SYS_mmap, pages.start, pages.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                   pages.in_file) != -1;
}

bool for_each_saved_run(int file, const FilePages& pages, FunctionRef<bool(const FilePages&)> visit) {
    const off_t end = pages.in_file + static_cast<off_t>(pages.size);
    for (off_t start = pages.in_file; (start = lseek(file, start, SEEK_DATA)) >= 0 && start < end;) {
        const off_t hole = std::min(lseek(file, start, SEEK_HOLE), end);
        if (!visit(run_of(pages, start - pages.in_file, hole - pages.in_file))) return false;
        start = hole;
    }
    return true;
}

[[gnu::no_sanitize_address]] bool is_zero(Bytes variables) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(variables.data());
    const std::size_t size = variables.size();
    unsigned char bits = 0;
#pragma omp simd reduction(| : bits)
    for (std::size_t i = 0; i < size; ++i) bits |= bytes[i];
    return bits == 0;
}

/// The volatile keeps the loop from becoming a call of memcpy.
[[gnu::no_sanitize_address]] void copy_variables(volatile std::byte* to, Bytes from) {
    const std::byte* const source = from.data();
    for (std::size_t i = 0; i < from.size(); ++i) to[i] = source[i];
}

} // namespace yasmin::runtime
