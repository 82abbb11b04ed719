#include "base/profile_report.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

constexpr std::string_view kPageEnding = ".html";

/// The data's, the trace's and the page's.
std::array<std::string, 3> paths_for(const std::string& page_path) {
    const std::string stem = page_path.substr(0, page_path.size() - kPageEnding.size());
    return {stem + ".profile.json", stem + ".trace.json", page_path};
}

void replace_file(const std::string& path, std::string_view contents) {
    const std::string draft = fmt::format("{}.{}.part", path, ::getpid());
    Fd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file && write_all(file.get(), contents) && ::close(file.release()) == 0 &&
        std::rename(draft.c_str(), path.c_str()) == 0)
        return;
    const int cause = errno;
    ::unlink(draft.c_str());
    errno = cause;
    fail_errno("cannot write " + path);
}

} // namespace

void ProfileReport::check_name(std::string_view page_path) {
    if (!page_path.ends_with(kPageEnding))
        fail("the profile's name must end in {}, and {} does not", kPageEnding, in_quotes(page_path));
}

void ProfileReport::prepare(const std::string& page_path) {
    check_name(page_path);
    replace_file(page_path, "");
    for (const std::string& path : paths_for(page_path)) ::unlink(path.c_str());
}

void ProfileReport::save(const std::string& page_path) const {
    const auto paths = paths_for(page_path);
    replace_file(paths[0], data);
    replace_file(paths[1], trace);
    replace_file(paths[2], page);
}

std::string ProfileReport::announcement(const std::string& page_path) const {
    return fmt::format("{}\nthe report is in {}", summary, page_path);
}

} // namespace yasmin
