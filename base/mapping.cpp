#include "base/mapping.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/cgroup.hpp"
#include "base/error.hpp"
#include "base/standard_streams.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

static_assert(kUnlimited == RLIM_INFINITY);

std::size_t soft_limit(decltype(RLIMIT_AS) resource) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    ::getrlimit(resource, &limit);
    return limit.rlim_cur;
}

} // namespace

Mapping::Mapping(void* address, std::size_t size, int protection, int flags, int fd, std::size_t offset) {
    void* start = ::mmap(address, size, protection, flags, fd, static_cast<off_t>(offset));
    if (start == MAP_FAILED && errno == ENOMEM && address_space_limit() != kUnlimited) {
        fail("cannot map {} of memory, as ulimit -v is {}; raise that", in_bytes(size),
             in_bytes(address_space_limit()));
    }
    if (start == MAP_FAILED) fail_errno("cannot map memory");
    data_ = static_cast<std::byte*>(start);
    size_ = size;
}

Mapping::~Mapping() {
    if (data_) ::munmap(data_, size_);
}

Mapping Mapping::of_file(int fd, std::size_t size) {
    return {nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd};
}

Mapping Mapping::zeroes(std::size_t size) {
    return {nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE};
}

std::size_t file_size_limit() { return soft_limit(RLIMIT_FSIZE); }
std::size_t address_space_limit() { return soft_limit(RLIMIT_AS); }

std::size_t address_space_left() {
    const std::size_t limit = address_space_limit();
    if (limit == kUnlimited) return limit;
    return limit - std::min(limit, number_in_file("/proc/self/statm").value_or(0) * ::sysconf(_SC_PAGESIZE));
}

Fd make_memory_file(const char* label, std::size_t size) {
    if (size > file_size_limit()) { // the kernel would answer with SIGXFSZ
        errno = EFBIG;
        fail("shared memory needs a memory file of {}, and ulimit -f is {}; raise that", in_bytes(size),
             in_bytes(file_size_limit()));
    }
    Fd file = open_descriptor([&] { return ::memfd_create(label, MFD_CLOEXEC); });
    checked(file.get(), "cannot create shared memory");
    checked(::ftruncate(file.get(), static_cast<off_t>(size)), "cannot size shared memory");
    return file;
}

} // namespace yasmin
