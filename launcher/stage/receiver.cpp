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

Fd create(const std::string& folder, const std::string& name) {
    if (contains("/" + name + "/", "/../")) fail("cannot stage a file named {}", in_quotes(name));
    for (std::size_t slash = 0; (slash = name.find('/', slash + 1)) != name.npos;) {
        ::mkdir(fmt::format("{}/{}", folder, name.substr(0, slash)).c_str(), 0700);
    }
    const std::string path = folder + "/" + name;
    return Fd(
        checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700), "cannot stage " + path));
}

} // namespace

Receiver::Receiver(Manifest manifest, const JobPlan& job, const HostPlan& host)
    : manifest_(std::move(manifest)), job_(job) {
    std::set<int> programs;
    for (const int rank : host.ranks) programs.insert(job.program_of(rank));
    std::int64_t bytes = 0;
    for (int index = 0; index < std::ssize(manifest_); ++index) {
        const File& file = manifest_[index];
        if (!programs.contains(std::stoi(file.name)) || ::access(file.system_path.c_str(), R_OK) == 0)
            continue;
        bytes += bytes_due_[index] = file.size;
    }
    folder_ = make_private_folder(bytes);
    for (const int program : programs) redirect(program, host);
}

Receiver::~Receiver() { remove_folder(folder_.c_str()); }

void Receiver::redirect(int program, const HostPlan& host) {
    ProgramPlan& plan = job_.programs[program];
    bool has_libraries = false;
    for (const auto& [index, due] : bytes_due_) {
        const std::string& name = manifest_[index].name;
        if (name.starts_with(fmt::format("{}/bin/", program))) plan.argv[0] = folder_ + "/" + name;
        has_libraries |= name.starts_with(fmt::format("{}/lib/", program));
    }
    if (!has_libraries) return;
    const std::vector<std::string> environment = program_environment(job_, host, program, environ);
    const std::string_view others = value_in(environment, "LD_LIBRARY_PATH").value_or("");
    plan.variables.push_back(
        fmt::format("LD_LIBRARY_PATH={}/{}/lib{}{}", folder_, program, others.empty() ? "" : ":", others));
}

std::vector<int> Receiver::wanted() const {
    std::vector<int> files;
    files.reserve(bytes_due_.size());
    for (const auto& [index, due] : bytes_due_) files.push_back(index);
    return files;
}

bool Receiver::take(const Piece& piece) {
    const auto due = bytes_due_.find(piece.file);
    if (due == bytes_due_.end()) return false;
    const std::string& name = manifest_[piece.file].name;
    if (!writing_) writing_ = create(folder_, name);
    due->second -= std::ssize(piece.bytes);
    const bool last = due->second <= 0;
    if (!write_all(writing_.get(), piece.bytes) || (last && ::close(writing_.release()) < 0)) {
        fail_errno(fmt::format("cannot stage {}/{}", folder_, name));
    }
    if (last) bytes_due_.erase(due);
    return bytes_due_.empty();
}

void remove_folder(const char* path) {
    const auto remove = [](const char* entry, const struct stat*, int, FTW*) {
        std::remove(entry);
        return 0;
    };
    ::nftw(path, remove, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

} // namespace yasmin::stage
