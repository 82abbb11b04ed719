#include "base/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/standard_streams.hpp"

namespace yasmin {

Mapping::Mapping(void* address, std::size_t size, int protection, int flags, int fd, std::size_t offset) {
    void* start = ::mmap(address, size, protection, flags, fd, static_cast<off_t>(offset));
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

Fd make_memory_file(const char* label, std::size_t size) {
    Fd file = open_descriptor([&] { return ::memfd_create(label, MFD_CLOEXEC); });
    checked(file.get(), "cannot create shared memory");
    checked(::ftruncate(file.get(), static_cast<off_t>(size)), "cannot size shared memory");
    return file;
}

} // namespace yasmin
