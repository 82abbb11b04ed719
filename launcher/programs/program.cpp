#include "launcher/programs/program.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/exit_status.hpp"
#include "base/fd.hpp"

namespace yasmin {
namespace {

[[noreturn]] void cannot_run(const std::string& name, int error, std::string_view why = {}) {
    const int status = error == ENOENT || error == ENOTDIR ? kNotFound : kNotExecutable;
    throw StartError(status,
                     fmt::format("cannot run {}: {}", name, why.empty() ? std::strerror(error) : why));
}

/// 0 if the file can be run, else an errno.
int exec_error(const std::string& path) {
    struct stat file {};
    if (::stat(path.c_str(), &file) < 0) return errno;
    if (S_ISDIR(file.st_mode)) return EISDIR;
    return ::access(path.c_str(), X_OK) < 0 ? errno : 0;
}

std::string search_path(const std::vector<std::string>& environment) {
    for (const std::string& variable : environment) {
        if (variable.starts_with("PATH=")) return variable.substr(5);
    }
    const char* own = std::getenv("PATH");
    return own ? own : "/usr/local/bin:/usr/bin:/bin";
}

/// An empty entry stands for the working directory.
std::vector<std::string_view> split_path(std::string_view list) {
    std::vector<std::string_view> folders;
    for (std::size_t start = 0; start <= list.size();) {
        const std::string_view folder = list.substr(start, list.find(':', start) - start);
        folders.push_back(folder.empty() ? "." : folder);
        start += folder.size() + 1;
    }
    return folders;
}

std::string locate(const Program& program) {
    const std::string& name = program.argv.at(0);
    const auto absolute = [&](const std::string& path) {
        return path.starts_with('/') ? path
                                     : program.directory + "/" + path.substr(path.starts_with("./") ? 2 : 0);
    };
    if (name.find('/') != std::string::npos) {
        std::string path = absolute(name);
        if (const int error = exec_error(path)) cannot_run(path, error);
        return path;
    }
    std::string forbidden;
    const std::string folders = search_path(program.environment) + ":.";
    for (const std::string_view folder : split_path(folders)) {
        std::string path = absolute(fmt::format("{}/{}", folder, name));
        const int error = exec_error(path);
        if (error == 0) return path;
        if (error == EACCES && forbidden.empty() && ::access(path.c_str(), F_OK) == 0) forbidden = path;
    }
    if (!forbidden.empty()) cannot_run(forbidden, EACCES);
    cannot_run(name, ENOENT, fmt::format("not found in PATH or in {}", program.directory));
}

std::string first_line(const std::string& path) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    char head[256];
    const std::string_view text(head, std::max<ssize_t>(::read(file.get(), head, sizeof head), 0));
    return std::string(text.substr(0, text.find('\n')));
}

} // namespace

Program find_program(std::vector<std::string> argv, std::vector<std::string> environment,
                     std::string directory) {
    if (::access((directory + "/.").c_str(), X_OK) < 0) {
        throw StartError(kOwnFailure, fmt::format("cannot enter the working directory {}: {}", directory,
                                                  std::strerror(errno)));
    }
    Program program{"", std::move(argv), std::move(environment), std::move(directory)};
    program.path = locate(program);
    return program;
}

void recover_from_exec(Program& program, int error) {
    const std::string line = first_line(program.path);
    if (error == ENOEXEC && line.find('\0') == std::string::npos && program.path != "/bin/sh") {
        program.argv[0] = std::exchange(program.path, "/bin/sh");
        program.argv.insert(program.argv.begin(), "sh");
        return;
    }
    if (error != ENOENT || line.empty()) cannot_run(program.path, error);
    if (!line.starts_with("#!"))
        cannot_run(program.path, error, "the dynamic loader that it names is missing");
    if (line.ends_with('\r'))
        cannot_run(program.path, error, "its #! line ends in CR LF; convert it with dos2unix");
    cannot_run(program.path, error, fmt::format("its interpreter is missing ({})", line));
}

} // namespace yasmin
