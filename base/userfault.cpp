#include "base/userfault.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/standard_streams.hpp"

namespace yasmin {
namespace {

/// Some kernels accept the features, and refuse only when shared memory is registered.
bool protects_shared_memory(const Fd& descriptor) {
    uffdio_api api{.api = UFFD_API,
                   .features = UFFD_FEATURE_MISSING_SHMEM | UFFD_FEATURE_WP_HUGETLBFS_SHMEM |
                               UFFD_FEATURE_THREAD_ID | UFFD_FEATURE_EXACT_ADDRESS};
    if (::ioctl(descriptor.get(), UFFDIO_API, &api) < 0) return false;
    const std::size_t size = ::getpagesize();
    void* const page = ::mmap(nullptr, size, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const bool works = register_with_userfault(descriptor, reinterpret_cast<std::uintptr_t>(page), size) == 0;
    ::munmap(page, size);
    return works;
}

} // namespace

Fd open_userfault() {
    Fd descriptor = open_descriptor([] {
        return static_cast<int>(::syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY));
    });
    if (descriptor && !protects_shared_memory(descriptor)) {
        descriptor.reset();
        errno = EOPNOTSUPP;
    }
    return descriptor;
}

int register_with_userfault(const Fd& descriptor, std::uintptr_t start, std::size_t size) {
    uffdio_register request{{start, size}, UFFDIO_REGISTER_MODE_MISSING | UFFDIO_REGISTER_MODE_WP};
    return ::ioctl(descriptor.get(), UFFDIO_REGISTER, &request);
}

} // namespace yasmin
