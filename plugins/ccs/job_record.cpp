#include "plugins/ccs/job_record.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "plugins/batch_script.hpp"

namespace yasmin::ccs {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days kKeptFor{31};

std::string records() {
    const std::string_view state = variable("XDG_STATE_HOME"), home = variable("HOME");
    if (state.starts_with('/')) return fmt::format("{}/yasmin/ccs", state);
    if (home.empty()) fail("HOME is not set, and a CCS job needs a place for its exit status");
    return fmt::format("{}/.local/state/yasmin/ccs", home);
}

void store(const std::string& path, std::string_view text) {
    const std::string what = "cannot write " + path;
    const Fd file(checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700), what));
    if (!write_all(file.get(), text)) fail_errno(what);
}

std::optional<int> number_in(const std::string& path) {
    return ::access(path.c_str(), R_OK) == 0 ? to_count(trimmed(read_file(path))) : std::nullopt;
}

} // namespace

JobRecord JobRecord::fresh() {
    return JobRecord(fmt::format("{}/{}-{}-{}", records(), own_host_name(), std::time(nullptr), ::getpid()));
}

JobRecord JobRecord::of(const std::string& id) { return JobRecord(records() + '/' + id); }

std::string JobRecord::recording_lines() const {
    return fmt::format("record={}/status-${{CCS_ARRAY_INDEX:-0}}\n", script_word(folder_)) +
           "echo \"$HOSTNAME $CCS_REQID\" >\"${record%status-*}host-${CCS_ARRAY_INDEX:-0}\"\n"
           "trap 'echo $? >\"$record\"' EXIT\n"
           "trap 'exit 143' TERM\n"
           "trap 'exit 124' XCPU\n";
}

std::string JobRecord::create(const std::string& script, int parts) const {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(records(), ignored)) {
        if (!entry.is_symlink(ignored) || !JobRecord(entry.path()).status()) continue;
        if (entry.last_write_time(ignored) > fs::file_time_type::clock::now() - kKeptFor) continue;
        fs::remove_all(entry.path().parent_path() / fs::read_symlink(entry, ignored).filename(), ignored);
        fs::remove(entry, ignored);
    }
    fs::create_directories(folder_);
    fs::permissions(folder_, fs::perms::owner_all);
    store(folder_ + "/parts", std::to_string(parts));
    store(folder_ + "/job.sh", script);
    return folder_ + "/job.sh";
}

void JobRecord::file_under(const std::string& id) const {
    fs::remove(of(id).folder_);
    fs::create_directory_symlink(fs::path(folder_).filename(), of(id).folder_);
}

void JobRecord::remove() const { fs::remove_all(folder_); }

void JobRecord::mark_cancelled() const {
    if (fs::exists(folder_) && !status()) store(folder_ + "/cancelled", "");
}

std::optional<int> JobRecord::status() const {
    const std::optional<int> parts = number_in(folder_ + "/parts");
    if (!parts) return std::nullopt;
    int ended = 0, worst = 0;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
        const std::string name = entry.path().filename();
        if (name == "cancelled") return kJobCancelledStatus;
        const std::optional<int> part = name.starts_with("status-") ? number_in(entry.path()) : std::nullopt;
        ended += part.has_value();
        worst = std::max(worst, part.value_or(0));
    }
    return ended >= *parts ? std::optional(worst) : std::nullopt;
}

std::vector<JobRecord::Part> JobRecord::running_parts() const {
    constexpr std::string_view kStart = "host-";
    std::vector<Part> parts;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
        const std::string name = entry.path().filename();
        if (!name.starts_with(kStart)) continue;
        const std::string index = name.substr(kStart.size()), text = read_file(entry.path());
        const auto words = split(text);
        if (words.size() == 2 && !fs::exists(folder_ + "/status-" + index))
            parts.push_back({index, std::string(words[0]), std::string(words[1])});
    }
    return parts;
}

} // namespace yasmin::ccs
