#include "runtime/support/hardware.hpp"

#include <glob.h>
#include <net/if.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin::runtime {
namespace {

std::vector<std::string> glob_paths(const std::string& pattern) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

/// Empty if the kernel does not tell.
std::string read_attribute(const std::string& path) {
    try {
        return std::string(trimmed(read_file(path)));
    } catch (const Error&) {
        return {};
    }
}

std::string domain_of_processor(Domain domain, int processor) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu{}/", processor);
    if (domain == Domain::socket) return read_attribute(folder + "topology/physical_package_id");
    if (domain == Domain::numa) {
        const std::vector<std::string> nodes = glob_paths(folder + "node[0-9]*");
        return nodes.empty() ? "the only one" : nodes.front().substr(folder.size());
    }
    for (const std::string& cache : glob_paths(folder + "cache/index*")) {
        if (read_attribute(cache + "/level") == "3") return read_attribute(cache + "/shared_cpu_list");
    }
    return {};
}

} // namespace

std::string device_identity(const std::string& name) {
    struct stat file {};
    if (!contains(name, "/")) {
        if (const unsigned index = if_nametoindex(name.c_str())) return fmt::format("interface {}", index);
        if (access(fmt::format("/sys/class/infiniband/{}/ports", name).c_str(), F_OK) == 0)
            return "adapter " + name;
    }
    if (stat(name.c_str(), &file) < 0 || !(S_ISCHR(file.st_mode) || S_ISBLK(file.st_mode))) return {};
    if (access(name.c_str(), R_OK) < 0 && access(name.c_str(), W_OK) < 0) return {};
    return fmt::format("file {} {}", file.st_mode & S_IFMT, file.st_rdev);
}

std::string domain_identity(Domain domain) {
    cpu_set_t processors{};
    sched_getaffinity(0, sizeof processors, &processors);
    std::string common;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        if (!CPU_ISSET(processor, &processors)) continue;
        std::string own = domain_of_processor(domain, processor);
        if (own.empty() || (!common.empty() && own != common)) return {};
        common = std::move(own);
    }
    return common;
}

} // namespace yasmin::runtime
