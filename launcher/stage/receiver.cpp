#include "launcher/stage/receiver.hpp"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/plan/environment.hpp"

namespace yasmin::stage {
namespace {

std::string make_private_folder(std::int64_t bytes) {
    const std::string_view places[] = {variable("TMPDIR"), "/tmp", "/dev/shm", "/var/tmp", variable("HOME")};
    for (const std::string_view place : places) {
        if (!place.starts_with('/') || place.find_first_of(":;$") != place.npos)
            continue; // unfit for the loader
        struct statvfs disk;
        if (::statvfs(std::string(place).c_str(), &disk) < 0 || (disk.f_flag & ST_NOEXEC)) continue;
        if (disk.f_blocks != 0 && disk.f_bavail * disk.f_frsize < static_cast<std::uint64_t>(bytes)) continue;
        std::string folder = fmt::format("{}/yrun-stage.XXXXXX", place);
        if (::mkdtemp(folder.data())) return folder;
    }
    fail(
        "cannot stage {} bytes: none of $TMPDIR, /tmp, /dev/shm, /var/tmp and $HOME has room and allows "
        "programs",
        bytes);
}

} // namespace

Receiver::Receiver(const Manifest& manifest, const JobPlan& job, const HostPlan& host) : job_(job) {
    std::set<int> programs;
    for (const int rank : host.ranks) programs.insert(job.program_of(rank));
    std::int64_t bytes = 0;
    for (int index = 0; index < std::ssize(manifest); ++index) {
        const File& file = manifest[index];
        std::vector<Use> uses = file.uses;
        std::erase_if(uses, [&](const Use& use) { return !programs.contains(use.program); });
        if (uses.empty() || ::access(file.system_path.c_str(), R_OK) == 0) continue;
        due_[index] = {std::move(uses), file.size};
        bytes += file.size;
    }
    folder_ = make_private_folder(bytes);
    redirect(host);
}

Receiver::~Receiver() { remove_folder(folder_.c_str()); }

void Receiver::redirect(const HostPlan& host) {
    std::set<int> with_libraries;
    for (const auto& [index, due] : due_) {
        for (const Use& use : due.uses) {
            if (use.name.starts_with("lib/")) {
                with_libraries.insert(use.program);
            } else {
                job_.programs[use.program].argv[0] = fmt::format("{}/{}/{}", folder_, use.program, use.name);
            }
        }
    }
    for (const int program : with_libraries) {
        const std::vector<std::string> environment = program_environment(job_, host, program, environ);
        const std::string_view others = value_in(environment, "LD_LIBRARY_PATH").value_or("");
        job_.programs[program].variables.push_back(fmt::format("LD_LIBRARY_PATH={}/{}/lib{}{}", folder_,
                                                               program, others.empty() ? "" : ":", others));
    }
}

std::vector<int> Receiver::wanted() const {
    std::vector<int> files;
    files.reserve(due_.size());
    for (const auto& [index, due] : due_) files.push_back(index);
    return files;
}

/// Makes the folders that lead to it.
std::string Receiver::prepare_path(const Use& use) const {
    const std::string name = fmt::format("{}/{}", use.program, use.name);
    if (contains(name + "/", "/../")) fail("cannot stage a file named {}", in_quotes(name));
    for (std::size_t slash = name.find('/'); slash != name.npos; slash = name.find('/', slash + 1)) {
        ::mkdir(fmt::format("{}/{}", folder_, name.substr(0, slash)).c_str(), 0700);
    }
    return folder_ + "/" + name;
}

bool Receiver::take(const Piece& piece) {
    const auto found = due_.find(piece.file);
    if (found == due_.end()) return false;
    Due& due = found->second;
    if (!writing_) {
        path_ = prepare_path(due.uses[0]);
        writing_.reset(checked(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700),
                               "cannot stage " + path_));
    }
    if (!write_all(writing_.get(), piece.bytes)) fail_errno("cannot stage " + path_);
    due.bytes -= std::ssize(piece.bytes);
    if (due.bytes > 0) return false;

    checked(::close(writing_.release()), "cannot stage " + path_);
    for (std::size_t i = 1; i < due.uses.size(); ++i) {
        const std::string other = prepare_path(due.uses[i]);
        checked(::link(path_.c_str(), other.c_str()), "cannot stage " + other);
    }
    due_.erase(found);
    return due_.empty();
}

void remove_folder(const char* path) {
    const auto remove = [](const char* entry, const struct stat*, int, FTW*) {
        std::remove(entry);
        return 0;
    };
    ::nftw(path, remove, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

} // namespace yasmin::stage
