#include "launcher/connect/agent_copy.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "launcher/connect/greeting.hpp"
#include "launcher/programs/installation.hpp"
#include "launcher/programs/libraries.hpp"

namespace yasmin::connect {
namespace {

constexpr const char* kCopiedVariable = "YASMIN_AGENT_COPIED";

AgentFile map_file(std::string_view name, const std::string& path) {
    const Fd file(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path));
    struct stat status;
    checked(::fstat(file.get(), &status), path);
    return {std::string(name), Mapping(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get())};
}

/// By name. PMIx's own are left out: they are of use only where an MPI has brought them along.
std::map<std::string, std::string> libraries_of(const std::string& program) {
    const std::string library_path(variable("LD_LIBRARY_PATH"));
    std::map<std::string, std::string> paths;
    const std::vector<Library> libraries = needed_libraries(program, library_path);
    for (const Library& library : libraries) paths[library.name] = library.path;
    for (const Library& library : libraries) {
        if (!library.name.starts_with("libpmix.")) continue;
        paths.erase(library.name);
        for (const auto& below : needed_libraries(library.path, library_path)) paths.erase(below.name);
    }
    return paths;
}

std::vector<AgentFile> map_agent_files() {
    const std::string yrun = own_yrun(), hook = installed(kCrashHook), server = installed(kPmixServer);
    std::vector<AgentFile> files;
    files.push_back(map_file("bin/yrun", yrun));
    if (::access(hook.c_str(), R_OK) == 0) files.push_back(map_file(kCrashHook, hook));
    auto libraries = libraries_of(yrun);
    try {
        libraries.merge(libraries_of(server));
        files.push_back(map_file(kPmixServer, server));
    } catch (const Error& error) {
        log::info("the agent goes without a PMIx server: {}", error.what());
    }
    for (const auto& [name, path] : libraries) files.push_back(map_file("lib/" + name, path));
    return files;
}

} // namespace

const std::vector<AgentFile>& agent_files() {
    static const std::vector<AgentFile> files = map_agent_files();
    return files;
}

std::string receiving_script() {
    std::size_t bytes = 0;
    for (const AgentFile& file : agent_files()) bytes += file.contents.size();
    std::string script = fmt::format(
        R"(d=; trap 'rm -rf "$d"' EXIT; trap 'exit 1' HUP INT TERM PIPE; )"
        R"(for t in "${{TMPDIR:-/tmp}}" /tmp /dev/shm /var/tmp "$HOME"; do )"
        R"(d=$(mktemp -d "$t/yrun.XXXXXXXXXX" 2>/dev/null) || continue; )"
        R"(head -c {} /dev/zero 2>/dev/null >"$d/try" && chmod 700 "$d/try" && [ -x "$d/try" ] && )"
        R"(rm "$d/try" && break; rm -rf "$d"; d=; done; )"
        R"([ -n "$d" ] || {{ echo 'it has no yrun, and no folder to run a copy from' >&2; exit 1; }}; )"
        R"(mkdir -p "$d/bin" "$d/lib" "$d/libexec/yasmin"; )"
        R"(get() {{ echo {}; head -c $2 >"$d/$1" && [ $(wc -c <"$d/$1") -eq $2 ] || exit 1; }}; )",
        bytes, kSendNext);
    for (const AgentFile& file : agent_files()) {
        script += fmt::format("get {} {}; ", shell_word(file.name), file.contents.size());
    }
    return script +
           fmt::format(R"(chmod -R u+x "$d"; {}=1 LD_LIBRARY_PATH=$d/lib "$d/bin/yrun" {})", kCopiedVariable,
                       kAgentFlag) +
           "\n";
}

bool is_agent_copy() { return !variable(kCopiedVariable).empty(); }

} // namespace yasmin::connect
