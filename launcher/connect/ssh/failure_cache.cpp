#include "launcher/connect/ssh/failure_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin::connect {
namespace {

constexpr std::time_t kLifetime = 3600;
constexpr char kOnlyLibssh = 'L', kSshToo = 'S';

bool is_fresh(const char* path) {
    struct stat status;
    return ::stat(path, &status) == 0 && std::time(nullptr) - status.st_mtime < kLifetime;
}

} // namespace

bool FailureCache::exists() const {
    struct stat status;
    return ::lstat(folder_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::getuid() &&
           (status.st_mode & 077) == 0;
}

bool FailureCache::may_have_any() const { return is_fresh(folder_.c_str()); }

std::optional<FailureCache::Failure> FailureCache::find(const std::string& key) const {
    const std::string path = path_of(key);
    if (!exists() || !is_fresh(path.c_str())) return std::nullopt;
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    char text[512];
    const ssize_t size = ::read(file.get(), text, sizeof text);
    if (size <= 1) return std::nullopt;
    return Failure{last_line({text + 1, text + size}), text[0] == kSshToo};
}

void FailureCache::store(const std::string& key, const Failure& failure) const {
    ::mkdir(folder_.c_str(), 0700);
    if (!exists()) return;
    std::call_once(swept_, [this] {
        std::error_code error;
        for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end;
             entry.increment(error)) {
            if (!is_fresh(entry->path().c_str())) ::unlink(entry->path().c_str());
        }
    });
    erase(key); // a new file renews the folder's time too
    const Fd file(::open(path_of(key).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    write_all(file.get(), (failure.ssh_too ? kSshToo : kOnlyLibssh) + failure.reason);
}

void FailureCache::erase(const std::string& key) const {
    if (exists()) ::unlink(path_of(key).c_str());
}

std::string FailureCache::path_of(const std::string& key) const {
    return fmt::format("{}/{:016x}", folder_, std::hash<std::string>()(key));
}

} // namespace yasmin::connect
