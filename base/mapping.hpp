#pragma once

#include <cstddef>
#include <utility>

#include "base/fd.hpp"

namespace yasmin {

/// Owns a range of the address space.
class Mapping {
public:
    Mapping() = default;
    /// Takes the arguments of mmap, and throws if it fails.
    Mapping(void* address, std::size_t size, int protection, int flags, int fd = -1, std::size_t offset = 0);
    Mapping(Mapping&& other) noexcept { swap(other); }
    Mapping& operator=(Mapping&& other) noexcept {
        Mapping(std::move(other)).swap(*this);
        return *this;
    }
    ~Mapping();

    /// The first `size` bytes of a file, shared and writable.
    static Mapping of_file(int fd, std::size_t size);
    /// Private zeroes that take no memory until they are written.
    static Mapping zeroes(std::size_t size);

    std::byte* data() const { return data_; }
    std::size_t size() const { return size_; }

private:
    void swap(Mapping& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
    }

    std::byte* data_ = nullptr;
    std::size_t size_ = 0;
};

/// `ulimit -f` in bytes. It limits memory files too.
std::size_t file_size_limit();
/// `ulimit -v` in bytes.
std::size_t address_space_limit();
/// How much of that this process has not mapped yet.
std::size_t address_space_left();

/// What those two give if there is no limit.
constexpr std::size_t kUnlimited = -1;

/// A sparse file in memory that has no name and vanishes with its last user.
Fd make_memory_file(const char* label, std::size_t size);

} // namespace yasmin
