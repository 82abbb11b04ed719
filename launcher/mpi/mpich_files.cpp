#include "launcher/mpi/mpich_files.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <cstdint>

namespace yasmin::mpi {

void remove_mpich_files(std::string_view world_name) {
    std::uint32_t hash = 2166136261; // FNV-1a
    for (const unsigned char letter : world_name) hash = (hash ^ letter) * 16777619;
    glob_t files{};
    ::glob(fmt::format("/dev/shm/mpich_{{shm,vci}}_{:x}_*", hash).c_str(), GLOB_BRACE, nullptr, &files);
    for (std::size_t i = 0; i < files.gl_pathc; ++i) ::unlink(files.gl_pathv[i]);
    ::globfree(&files);
}

} // namespace yasmin::mpi
