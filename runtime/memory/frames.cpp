#include "runtime/memory/frames.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/mapping.hpp"
#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

bool Frames::has_view(const View& view) const {
    return std::find(views_.begin(), views_.end(), &view) != views_.end();
}

void Frames::favour(View& view) {
    std::iter_swap(views_.begin(), std::find(views_.begin(), views_.end(), &view));
}

void Frames::install(std::size_t offset, std::size_t size, Bytes contents, Access access) {
    static const Mapping zeroes = Mapping::zeroes(kMaxPayload); // no run of pages is longer
    if (contents.empty()) contents = {zeroes.data(), size};
    for (std::size_t other = 1; access == Access::read && other < views_.size(); ++other)
        views_[other]->expect_read_only({base_ + offset, size});
    for (View* view : views_) {
        const std::size_t done = view->fill({base_ + offset, contents.size()}, contents.data(), access);
        offset += done;
        contents = contents.subspan(done);
        if (contents.empty()) return;
    }
    // No rank can see half a page now. Other hosts may still ask for it, so it is kept even if all have died.
    write(offset, contents);
}

void Frames::forbid_writes(std::size_t offset, std::size_t size) {
    for (View* view : views_) view->forbid_writes({base_ + offset, size});
}

void Frames::remove(std::size_t offset, std::size_t size) {
    for (View* view : views_) view->expect_removal({base_ + offset, size});
    checked(fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size),
            "cannot free a page");
}

void Frames::read(std::size_t offset, std::span<std::byte> to) const {
    if (pread(file_.get(), to.data(), to.size(), offset) != std::ssize(to)) fail_errno("cannot read a page");
}

void Frames::write(std::size_t offset, Bytes from) {
    if (pwrite(file_.get(), from.data(), from.size(), offset) != std::ssize(from))
        fail_errno("cannot write a page");
}

} // namespace yasmin::runtime
