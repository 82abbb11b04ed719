#include "launcher/connect/ssh/config.hpp"

#include <glob.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/connect/ssh/keywords.hpp"
#include "launcher/connect/ssh/pattern.hpp"

namespace yasmin::connect {
namespace {

constexpr int kDeepestInclude = 16;

/// Words, with quotes taken off, up to a comment. Nothing if a quote is left open.
std::optional<std::vector<std::string>> split_arguments(std::string_view text) {
    std::vector<std::string> words;
    for (text = trimmed(text); !text.empty() && text[0] != '#'; text = trimmed(text)) {
        std::string& word = words.emplace_back();
        char quote = 0;
        for (; !text.empty() && (quote || !contains(kBlanks, text.substr(0, 1))); text.remove_prefix(1)) {
            const char c = text[0];
            if (c == '\\' && text.size() > 1 && contains(quote ? "'\"\\" : "'\"\\ ", text.substr(1, 1))) {
                text.remove_prefix(1);
                word += text[0];
            } else if (quote ? c == quote : c == '"' || c == '\'') {
                quote = quote ? 0 : c;
            } else {
                word += c;
            }
        }
        if (quote) return std::nullopt;
    }
    return words;
}

std::vector<std::string> expand_glob(const std::string& pattern) {
    glob_t found{};
    ::glob(pattern.c_str(), 0, nullptr, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    return paths;
}

/// Walks the files for one destination. The first value that a keyword is given stands.
class Resolver {
public:
    Resolver(const Destination& destination, const Account& account) : account_(account) {
        config_.alias = subject_ = destination.host;
        if (!destination.user.empty()) config_.values["user"] = {destination.user};
        if (destination.port != 0) config_.values["port"] = {std::to_string(destination.port)};
    }

    HostConfig resolve(const std::vector<SshConfig::File>& files) {
        for (const auto& file : files) walk(file, true);
        config_.host_name = lowercase(host_name());
        if (wants_final_pass_) {
            final_pass_ = true;
            subject_ = config_.host_name;
            config_.values["hostname"] = {subject_};
            for (const auto& file : files) walk(file, true);
        }
        config_.user = user();
        return std::move(config_);
    }

private:
    void walk(const SshConfig::File& file, bool reachable) {
        bool active = reachable;
        for (const SshConfig::Line& line : file) {
            if (line.keyword == "host") {
                active = reachable && matches_list(subject_, {line.arguments.begin(), line.arguments.end()});
            } else if (line.keyword == "match") {
                active = holds(line.arguments, reachable);
            } else if (line.keyword == "include") {
                for (const auto& included : line.included) walk(included, active);
            } else if (active) {
                apply(line);
            }
        }
    }

    void apply(const SshConfig::Line& line) {
        const auto [entry, first] = config_.values.try_emplace(line.keyword, line.arguments);
        std::vector<std::string>& values = entry->second;
        if (line.keyword == "identityfile" && !std::count(values.begin(), values.end(), line.arguments[0])) {
            values.push_back(line.arguments[0]);
        }
        if (first && kind_of_keyword(line.keyword) == KeywordKind::kSshOnly && config_.is_on(line.keyword)) {
            leave_to_ssh(line.spelling);
        }
    }

    /// A criterion that only ssh can judge counts as met.
    bool holds(const std::vector<std::string>& words, bool so_far) {
        for (auto word = words.begin(); word != words.end(); ++word) {
            const bool negated = word->starts_with('!');
            const std::string criterion = lowercase(word->substr(negated));
            std::optional<bool> met;
            if (criterion == "all") {
                met = true;
            } else if (criterion == "final" || criterion == "canonical") {
                // Releases of ssh differ on whether this asks for the final pass.
                if (negated && criterion == "final") leave_to_ssh("Match !final");
                wants_final_pass_ |= criterion == "final";
                met = final_pass_;
            } else if (word + 1 != words.end()) {
                met = compare(criterion, *++word);
            }
            if (met) {
                so_far &= *met != negated;
            } else if (so_far || criterion != "exec") {
                leave_to_ssh("Match " + criterion);
            }
        }
        return so_far;
    }

    std::optional<bool> compare(std::string_view criterion, const std::string& patterns) {
        const std::string lower = lowercase(patterns);
        if (criterion == "host") return matches_list(lowercase(host_name()), split(lower, ","));
        if (criterion == "originalhost") return matches_list(lowercase(config_.alias), split(lower, ","));
        if (criterion == "user") return matches_list(user(), split(patterns, ","));
        if (criterion == "localuser") return matches_list(account_.name, split(patterns, ","));
        return std::nullopt;
    }

    std::string host_name() {
        if (final_pass_ || !config_.values.contains("hostname")) return subject_;
        std::string name = config_.value("hostname");
        for (std::size_t at = 0; (at = name.find("%h", at)) != name.npos; at += subject_.size()) {
            name.replace(at, 2, subject_);
        }
        if (contains(name, "%")) leave_to_ssh("HostName " + name);
        return name;
    }

    std::string user() const { return config_.value("user", account_.name); }

    void leave_to_ssh(const std::string& what) {
        if (config_.unsupported.empty()) config_.unsupported = what;
    }

    const Account& account_;
    HostConfig config_;
    std::string subject_; // what Host lines are matched against
    bool wants_final_pass_ = false, final_pass_ = false;
};

} // namespace

Account own_account() {
    passwd entry, *found = nullptr;
    char strings[1 << 14];
    ::getpwuid_r(::getuid(), &entry, strings, sizeof strings, &found);
    if (!found) fail("user {} is not in the password database, which ssh needs", ::getuid());
    return {entry.pw_name, entry.pw_dir};
}

std::string HostConfig::value(std::string_view keyword, std::string_view otherwise) const {
    const auto entry = values.find(keyword);
    return entry == values.end() ? std::string(otherwise) : entry->second[0];
}

bool HostConfig::is_on(std::string_view keyword) const {
    const std::string setting = lowercase(value(keyword, "no"));
    return setting != "no" && setting != "false" && setting != "off" && setting != "none";
}

SshConfig::SshConfig(const std::vector<std::string>& options, Account account,
                     const std::string& system_folder)
    : account_(std::move(account)) {
    for (const std::string& option : options) files_.push_back(parse(option));
    const std::string user_folder = account_.home + "/.ssh";
    files_.push_back(read(user_folder + "/config", user_folder, true, 0));
    files_.push_back(read(system_folder + "/ssh_config", system_folder, false, 0));
}

HostConfig SshConfig::resolve(const Destination& destination) const {
    HostConfig config = Resolver(destination, account_).resolve(files_);
    if (!unsupported_.empty()) config.unsupported = unsupported_;
    return config;
}

SshConfig::File SshConfig::read(const std::string& path, const std::string& folder, bool must_be_private,
                                int depth) {
    struct stat status;
    if (::stat(path.c_str(), &status) < 0 && errno == ENOENT) return {};
    if (::access(path.c_str(), R_OK) < 0 || !S_ISREG(status.st_mode) || depth > kDeepestInclude) {
        unsupported_ = path + ", which cannot be read";
        return {};
    }
    if (must_be_private && ((status.st_uid != 0 && status.st_uid != ::getuid()) || (status.st_mode & 022))) {
        unsupported_ = path + ", which others may write";
    }
    File file = parse(read_file(path));
    for (Line& line : file) {
        if (line.keyword != "include") continue;
        for (std::string pattern : line.arguments) {
            if (pattern.starts_with("~/")) pattern.replace(0, 1, account_.home);
            if (pattern.find_first_of("~%$") != pattern.npos) unsupported_ = "Include " + pattern;
            if (!pattern.starts_with('/')) pattern.insert(0, folder + "/");
            for (const std::string& included : expand_glob(pattern)) {
                if (unsupported_.empty()) line.included.push_back(read(included, folder, true, depth + 1));
            }
        }
    }
    return file;
}

SshConfig::File SshConfig::parse(std::string_view text) {
    File file;
    for (std::string_view line : split(text, "\n")) {
        line = trimmed(line);
        if (line.empty() || line[0] == '#') continue;
        const std::string_view spelling = line.substr(0, line.find_first_of(" \t="));
        std::string_view rest = trimmed(line.substr(spelling.size()));
        rest.remove_prefix(rest.starts_with('='));
        std::string keyword = lowercase(spelling);
        auto arguments = split_arguments(rest);
        if (!arguments || arguments->empty() || kind_of_keyword(keyword) == KeywordKind::kUnknown) {
            unsupported_ = spelling;
            continue;
        }
        if (keyword == "pubkeyacceptedkeytypes") keyword = "pubkeyacceptedalgorithms";
        file.push_back({std::move(keyword), std::string(spelling), std::move(*arguments)});
    }
    return file;
}

} // namespace yasmin::connect
