// Sparse copies of a program's pages in a memory file. Pages of zeroes are holes in it, so a large array
// takes no memory before it is used.
//
// The pages may hold the red zones that AddressSanitizer puts between variables, so nothing here passes them
// to a function that it checks. Nothing here allocates, locks or throws.
#pragma once

#include <sys/types.h>

#include "runtime/image/used_pages.hpp"

namespace yasmin::runtime {

/// Whole pages of this process, and where they lie in a memory file.
struct FilePages {
    std::byte* start = nullptr;
    std::size_t size = 0;
    off_t in_file = 0;
};

/// Writes the pages that are not all zeroes. On failure returns false and leaves errno set.
bool save_pages(int file, const FilePages& pages, const UsedPages& used);
/// Reads what is not a hole into private pages of zeroes. Fails likewise.
bool load_pages(int file, const FilePages& pages);
/// Maps the file in place of the pages. Fails likewise.
bool map_pages(int file, const FilePages& pages);

/// Visits the runs of `pages` that are not holes in the file, until `visit` returns false. True if it never
/// does.
bool for_each_saved_run(int file, const FilePages& pages, FunctionRef<bool(const FilePages&)> visit);

bool is_zero(Bytes variables);
void copy_variables(volatile std::byte* to, Bytes from);

} // namespace yasmin::runtime
