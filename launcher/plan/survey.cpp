#include "launcher/plan/survey.hpp"

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/programs/installation.hpp"

namespace yasmin {
namespace {

std::vector<std::string> survey_command(const Options& options, Level level) {
    std::vector<std::string> command = {own_yrun(), "--no-defaults", "--hostfile", "-", "--label",
                                        "--stdin",  "none",          "--wdir",     "/"};
    if (options.keep_going) command.emplace_back("--keep-going");
    if (!options.via.empty()) command.insert(command.end(), {"--via", options.via});
    for (const std::string& option : options.ssh_options)
        command.insert(command.end(), {"--ssh-option", option});
    command.insert(command.end(),
                   {kAgentProgram, "--no-defaults", "--count-objects", std::string(name_of(level))});
    return command;
}

std::string as_hostfile(const std::vector<Host>& hosts) {
    std::string text;
    for (const Host& host : hosts) {
        text += host.name;
        if (!host.user.empty()) text += " user=" + host.user;
        if (host.port) text += fmt::format(" port={}", host.port);
        text += '\n';
    }
    return text;
}

} // namespace

std::vector<int> survey_hosts(const Options& options, const std::vector<Host>& hosts, Level level) {
    const std::string here = own_host_name();
    const auto is_here = [&](const Host& host) {
        return (host.name == here || host.name == "localhost") && !host.port;
    };
    const bool all_here = std::all_of(hosts.begin(), hosts.end(), is_here);
    if (all_here || options.dry_run) {
        const int count = count_objects(level);
        if (!all_here)
            fmt::print(stderr,
                       "yrun: a dry run asks no host, so each is taken to have {} {}(s), as this one has\n",
                       count, name_of(level));
        return std::vector<int>(hosts.size(), count);
    }

    log::info("asking {} host(s) how many {}s they have", hosts.size(), name_of(level));
    const Captured answer = capture(survey_command(options, level), as_hostfile(hosts));
    std::vector<int> counts(hosts.size());
    for (const std::string_view line : split(answer.out, "\n")) {
        const std::vector<std::string_view> words = split(line, "[] ");
        const std::optional<int> rank = words.size() == 2 ? to_count(words[0]) : std::nullopt;
        if (rank && *rank < std::ssize(counts)) counts[*rank] = to_count(words[1]).value_or(0);
    }
    if (options.keep_going) {
        for (std::size_t i = 0; i < hosts.size(); ++i) {
            if (counts[i] > 0) continue;
            fmt::print(stderr, "yrun: cannot count the {}s of {}; taking 1\n", name_of(level), hosts[i].name);
            counts[i] = 1;
        }
    } else if (answer.status != 0 || std::count(counts.begin(), counts.end(), 0) > 0) {
        constexpr std::string_view kSpeaker = "yrun: ";
        std::string_view reason = trimmed(answer.err);
        if (reason.starts_with(kSpeaker)) reason.remove_prefix(kSpeaker.size());
        fail("cannot count the hosts' {}s: {}", name_of(level), reason);
    }
    return counts;
}

} // namespace yasmin
