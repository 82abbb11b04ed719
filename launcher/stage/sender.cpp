#include "launcher/stage/sender.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/programs/libraries.hpp"
#include "launcher/programs/program.hpp"

namespace yasmin::stage {
namespace {

// Each connection of a process may hold a copy of everything that is under way.
constexpr std::int64_t kPieceSize = 128 << 10;
constexpr int kPiecesUnderWay = 4;

bool is_of_system(std::string_view path) {
    return path.starts_with("/lib/") || path.starts_with("/lib64/") || path.starts_with("/usr/lib/") ||
           path.starts_with("/usr/lib64/");
}

/// The runtime starts its host's server and profiler from beside itself.
constexpr std::string_view kRuntime = "libyasmin.so";
constexpr std::string_view kRuntimePrograms[] = {"yasmin/yasmin-server", "yasmin/yasmin-profiler"};

} // namespace

Sender::Sender(const Plan& plan) {
    const JobPlan& job = plan.job;
    for (int index = 0; index < std::ssize(job.programs); ++index) {
        const auto environment = program_environment(job, plan.hosts[0], index, environ);
        add_program(find_program(job.programs[index].argv, environment, job.directory).path,
                    std::string(value_in(environment, "LD_LIBRARY_PATH").value_or("")));
    }
}

void Sender::add_program(const std::string& path, const std::string& library_path) {
    std::vector<Part>& parts = parts_[{path, library_path}];
    if (parts.empty()) parts = parts_of(path, library_path);
    for (const Part& part : parts) manifest_[part.file].uses.push_back({programs_, part.name});
    ++programs_;
}

std::vector<Sender::Part> Sender::parts_of(const std::string& program, const std::string& library_path) {
    std::vector<Part> parts = {{fmt::format("bin/{}", base_name(program)), file_at(program, false)}};
    std::set<std::string> listed;
    const auto add_library = [&](std::string_view name, const std::string& path, bool of_system) {
        if (listed.emplace(name).second)
            parts.push_back({fmt::format("lib/{}", name), file_at(path, of_system)});
    };
    for (const Library& library : needed_libraries(program, library_path)) {
        const bool is_runtime = library.name.starts_with(kRuntime);
        add_library(library.name, library.path, !is_runtime && is_of_system(library.path));
        if (!is_runtime) continue;
        for (const std::string_view name : kRuntimePrograms) {
            const std::string helper = library.path.substr(0, library.path.rfind('/') + 1).append(name);
            add_library(name, helper, false);
            for (const Library& more : needed_libraries(helper, library_path))
                add_library(more.name, more.path, is_of_system(more.path));
        }
    }
    return parts;
}

/// Its index in the manifest.
int Sender::file_at(const std::string& path, bool of_system) {
    const auto [entry, is_new] = file_at_.try_emplace(path, manifest_.size());
    if (is_new) {
        files_.emplace_back(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot stage " + path));
        struct stat status;
        checked(::fstat(files_.back().get(), &status), path);
        manifest_.push_back({{}, status.st_size, path});
    }
    if (!of_system) manifest_[entry->second].system_path.clear();
    return entry->second;
}

void Sender::want(int host, const std::vector<int>& files) {
    answered_.insert(host);
    unsent_.insert(files.begin(), files.end());
}

std::optional<Piece> Sender::next(std::size_t hosts) {
    if (answered_.size() < hosts || unsent_.empty() || sent_ - taken_ >= kPiecesUnderWay) return std::nullopt;
    const int index = *unsent_.begin();
    const File& file = manifest_.at(index);
    Piece piece{index, std::string(std::min(kPieceSize, file.size - offset_), '\0')};
    if (!read_exactly(files_[index].get(), piece.bytes.data(), piece.bytes.size())) {
        fail("cannot stage {}: it changed, or could not be read to its end", base_name(file.uses[0].name));
    }
    ++sent_;
    offset_ += std::ssize(piece.bytes);
    if (offset_ == file.size) {
        unsent_.erase(index);
        offset_ = 0;
    }
    return piece;
}

} // namespace yasmin::stage
