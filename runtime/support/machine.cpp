#include "runtime/support/machine.hpp"

#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <fstream>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/standard_streams.hpp"

namespace yasmin::runtime {

std::size_t page_size() {
    static const std::size_t size = sysconf(_SC_PAGESIZE);
    return size;
}

std::size_t host_memory() {
    struct sysinfo system {};
    sysinfo(&system);
    std::size_t memory = (system.totalram + system.totalswap) * system.mem_unit;

    const StandardStreamsGuard streams;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool unified = line.starts_with("0::");
        if (!unified && line.find(":memory:") == std::string::npos) continue;
        // The limit of any group above ours binds us too.
        std::string path = line.substr(line.find('/')) + "/";
        while (!path.empty()) {
            path.resize(path.rfind('/'));
            std::ifstream file(unified ? "/sys/fs/cgroup" + path + "/memory.max"
                                       : "/sys/fs/cgroup/memory" + path + "/memory.limit_in_bytes");
            if (std::size_t limit = 0; file >> limit) memory = std::min(memory, limit);
        }
    }
    return memory;
}

} // namespace yasmin::runtime
