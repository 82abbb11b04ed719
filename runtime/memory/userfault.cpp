#include "runtime/memory/userfault.hpp"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/memory/rights_map.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

/// The rank keeps its descriptor open: with the last one closed, absent pages would read as zeroes.
class UserfaultTrap final : public PageTrap {
public:
    explicit UserfaultTrap(Fd descriptor) : descriptor_(std::move(descriptor)) {}

    PageBackEnd back_end() const override { return PageBackEnd::userfaultfd; }
    int descriptor() const override { return descriptor_.get(); }

    void arm(AddressRange range) override {
        checked(register_with_userfault(descriptor_, range.start, range.size),
                "cannot register memory with userfaultfd");
        checked(mprotect(reinterpret_cast<void*>(range.start), range.size, PROT_READ | PROT_WRITE),
                "mprotect");
    }
    void disarm(AddressRange) override {}

private:
    Fd descriptor_;
};

class UserfaultView final : public View {
public:
    explicit UserfaultView(Fd descriptor) : descriptor_(std::move(descriptor)) {}

    int descriptor() const override { return descriptor_.get(); }

    void collect(std::vector<Fault>& faults) override {
        uffd_msg messages[16];
        const ssize_t size = read(descriptor_.get(), messages, sizeof messages);
        for (const uffd_msg& message : std::span(messages, std::max<ssize_t>(size, 0) / sizeof(uffd_msg))) {
            const auto& fault = message.arg.pagefault;
            faults.push_back({fault.address, static_cast<int>(fault.feat.ptid),
                              fault.flags & UFFD_PAGEFAULT_FLAG_WRITE ? Access::write : Access::read,
                              (fault.flags & UFFD_PAGEFAULT_FLAG_WP) != 0});
        }
    }

    // The protection of an absent page is remembered until the page is mapped.
    void expect_read_only(AddressRange range) override { write_protect(range); }
    void write_protect(AddressRange range) override {
        protect(range, UFFDIO_WRITEPROTECT_MODE_WP);
        note_protection(range, true);
    }
    void allow_writes(AddressRange range) override { unprotect(range, 0); }
    // A hole in the file unmaps the page from every rank.
    void expect_removal(AddressRange) override {}
    void forget(AddressRange range) override { protected_.set(range, Access::none); }

    std::size_t fill(AddressRange range, const std::byte* contents, Access access) override {
        std::size_t done = 0;
        while (done < range.size) {
            uffdio_copy copy{
                .dst = range.start + done,
                .src = reinterpret_cast<std::uintptr_t>(contents + done),
                .len = range.size - done,
                .mode = UFFDIO_COPY_MODE_DONTWAKE | (access == Access::read ? UFFDIO_COPY_MODE_WP : 0)};
            if (ioctl(descriptor_.get(), UFFDIO_COPY, &copy) < 0 && errno != EAGAIN) {
                if (rank_is_gone()) break;
                fail_errno("cannot install a page");
            }
            done += std::max<std::int64_t>(copy.copy, 0);
        }
        if (done > 0) note_protection({range.start, done}, access == Access::read);
        return done;
    }

    void resume(const Fault& fault, AddressRange range, Access access) override {
        uffdio_range page{fault.address & ~(page_size() - 1), page_size()};
        if (fault.was_mapped && access == Access::write) {
            note_protection({page.start, page.len}, true);
            return unprotect(range, page.start);
        }
        ioctl(descriptor_.get(), UFFDIO_WAKE, &page);
    }

private:
    static bool rank_is_gone() { return errno == ESRCH || errno == ENOENT; }

    void protect(AddressRange range, std::uint64_t mode) {
        uffdio_writeprotect request{{range.start, range.size}, mode};
        if (ioctl(descriptor_.get(), UFFDIO_WRITEPROTECT, &request) < 0 && !rank_is_gone()) {
            fail_errno("cannot change a page's protection");
        }
    }

    /// Past a bound on its memory, it assumes a protection everywhere.
    void note_protection(AddressRange range, bool has_one) {
        constexpr std::size_t kMostIntervals = 1 << 16;
        if (protected_.intervals() > kMostIntervals) protected_.set({1, UINTPTR_MAX - 1}, Access::read);
        protected_.set(range, has_one ? Access::read : Access::none);
    }

    /// Leaves out the pages that are writable already, since each would cost the rank a minor fault. Wakes
    /// the threads that wait at the page `awaited`.
    void unprotect(AddressRange range, std::uintptr_t awaited) {
        for (AddressRange part; (part = protected_.first_above(range, Access::none)).size > 0;) {
            protect(part, awaited - part.start < part.size ? 0 : UFFDIO_WRITEPROTECT_MODE_DONTWAKE);
            protected_.set(part, Access::none);
        }
    }

    Fd descriptor_;
    RightsMap protected_; // Access::read where the kernel may remember a protection
};

} // namespace

std::unique_ptr<PageTrap> open_userfault_trap(Fd descriptor) {
    return std::make_unique<UserfaultTrap>(std::move(descriptor));
}

std::unique_ptr<View> open_userfault_view(Fd descriptor) {
    return std::make_unique<UserfaultView>(std::move(descriptor));
}

} // namespace yasmin::runtime
