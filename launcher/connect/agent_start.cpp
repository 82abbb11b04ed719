#include "launcher/connect/agent_start.hpp"

#include <sys/socket.h>
#include <sys/utsname.h>

#include "base/text.hpp"
#include "launcher/connect/agent_copy.hpp"
#include "launcher/connect/greeting.hpp"
#include "launcher/programs/installation.hpp"

namespace yasmin::connect {
namespace {

constexpr std::string_view kAbsent = "yrun-agent-absent ";

/// Line by line with a shell at the other end. It never reads past a line that it returns.
class ShellDialogue {
public:
    ShellDialogue(Connection& connection, Deadline deadline, const Cancellation& cancellation)
        : connection_(connection), deadline_(deadline), cancellation_(cancellation) {}

    /// Skips to a line that starts with one of the marks.
    std::string expect(std::string_view mark, std::string_view other_mark) {
        for (;;) {
            std::string line = read_line();
            if (line.starts_with(mark) || line.starts_with(other_mark)) return line;
            if (!trimmed(line).empty()) noise_ = std::move(line);
        }
    }

    /// The rest of the line.
    std::string expect(std::string_view mark) { return expect(mark, mark).substr(mark.size()); }

    void send(std::string_view bytes) {
        while (!bytes.empty()) {
            await(POLLOUT);
            const ssize_t count = ::send(connection_.stream.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
            if (count < 0 && errno != EAGAIN) ended();
            bytes.remove_prefix(std::max<ssize_t>(count, 0));
        }
    }

private:
    std::string read_line() {
        char block[4096];
        for (std::string line;;) {
            await(POLLIN);
            const ssize_t count = ::recv(connection_.stream.get(), block, sizeof block, MSG_PEEK);
            if (count < 0 && errno == EAGAIN) continue;
            if (count <= 0) ended();
            const std::size_t end = std::string_view(block, count).find('\n');
            const std::size_t size = std::min<std::size_t>(end, count);
            if (line.size() < sizeof block) line.append(block, size);
            read_exactly(connection_.stream.get(), block, size + (end == size));
            if (end == size) return line;
        }
    }

    void await(short events) {
        if (cancellation_.wait(connection_.stream.get(), events, deadline_) && Clock::now() < deadline_)
            return;
        fail_without_agent();
    }

    [[noreturn]] void ended() {
        std::string words = connection_.session->last_error();
        if (!noise_.empty() && words.empty()) words = "the login ended with the words: " + last_line(noise_);
        throw LoginEnded(words.empty() ? "the login ended before an agent started" : words);
    }

    Connection& connection_;
    Deadline deadline_;
    const Cancellation& cancellation_;
    std::string noise_;
};

/// Returns the version that the copy reports.
std::string copy_agent(ShellDialogue& dialogue, std::string_view machine, const std::string& path) {
    utsname own;
    ::uname(&own);
    if (machine != own.machine) {
        fail("it has no {}, and this {} one cannot run on {}; install Yasmin there", path, own.machine,
             last_line(machine));
    }
    dialogue.send(receiving_script());
    for (const AgentFile& file : agent_files()) {
        dialogue.expect(kSendNext);
        dialogue.send({reinterpret_cast<const char*>(file.contents.data()), file.contents.size()});
    }
    return dialogue.expect(kGreeting);
}

bool is_loader_error(std::string_view words) {
    return contains(words, "error while loading shared libraries") ||
           contains(words, "not found (required by") || contains(words, "symbol lookup error");
}

} // namespace

RemoteCommand agent_command(const Settings& settings, AgentSource source, const Cancellation& cancellation) {
    const std::string path = settings.agent_path.empty() ? own_yrun() : settings.agent_path;
    // A copy's temporary path may be anybody's on another host.
    const bool installed = source == AgentSource::kInstalled && !contains(path, "\n") &&
                           !(is_agent_copy() && path == own_yrun());

    // The login shell may be of the sh, csh or fish family; this means the same to all.
    std::string command =
        fmt::format(R"sh(exec /bin/sh -c 'echo; echo {}$(uname -m); read -r s && eval "$s"')sh", kAbsent);
    if (installed)
        command = fmt::format("test -x {0} && exec {0} {1}; {2}", shell_word(path), kAgentFlag, command);

    return {command, [&, path, installed](Connection& connection, Deadline deadline) {
                ShellDialogue dialogue(connection, deadline, cancellation);
                std::string line;
                try {
                    line = dialogue.expect(kGreeting, kAbsent);
                } catch (const LoginEnded& ended) {
                    if (installed && is_loader_error(ended.what())) throw IncompatibleAgent(ended.what());
                    throw;
                }
                const bool absent = line.starts_with(kAbsent);
                const std::string version = absent ? copy_agent(dialogue, line.substr(kAbsent.size()), path)
                                                   : line.substr(kGreeting.size());
                if (version == YASMIN_VERSION) return;
                const std::string mismatch = fmt::format("its {} is version {}, and this one is {}", path,
                                                         last_line(version), YASMIN_VERSION);
                if (settings.copy_agent && installed) throw IncompatibleAgent(mismatch);
                fail("{}; install the same version there, or use --stage", mismatch);
            }};
}

} // namespace yasmin::connect
