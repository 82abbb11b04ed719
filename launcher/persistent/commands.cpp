#include "launcher/persistent/commands.hpp"

#include <getopt.h>

#include <algorithm>

#include "base/exit_status.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"
#include "hostfiles/hostfile.hpp"
#include "hostfiles/text_file.hpp"
#include "launcher/options/values.hpp"
#include "launcher/persistent/mux_protocol.hpp"
#include "launcher/programs/installation.hpp"

namespace yasmin::persistent {
namespace {

using std::chrono::seconds;

constexpr seconds kDefaultIdleLimit = std::chrono::hours(8);
constexpr seconds kBootLimit = std::chrono::minutes(30), kAnswerLimit{10};

constexpr std::string_view kBootHelp = R"(Usage: yasmin boot [[-f] FILE | -H LIST] [options]

Keeps an agent on each host, so that jobs start there with no login. Booting again adds hosts;
with no hosts, it restarts the agents that are down.

  -f FILE            hostfile in any dialect
  -H LIST            node[1-4]:2,node9
  --idle TIME        leave after this long without a job (default: 8h)
  --ssh-option K=V   as ssh -o
)";

/// For commands without options. True if it has printed the help.
bool asked_for_help(int argc, const char* const* argv, std::string_view help) {
    if (argc == 1) return false;
    const std::string_view word = argv[1];
    if (word != "--help" && word != "-h") fail("{} takes no arguments", argv[0]);
    fmt::print("Usage: yasmin {}\n\n{}\n", argv[0], help);
    return true;
}

/// Fills in what the command line says. False if it has printed the help.
bool parse_boot(int argc, const char* const* argv, MuxState& wanted) {
    const option options[] = {
        {"hostfile", required_argument, nullptr, 'f'}, {"hosts", required_argument, nullptr, 'H'},
        {"idle", required_argument, nullptr, 'i'},     {"ssh-option", required_argument, nullptr, 'o'},
        {"help", no_argument, nullptr, 'h'},           {}};
    HostList hosts;
    std::vector<std::string> ssh_options;
    for (int letter = 0;
         (letter = ::getopt_long(argc, const_cast<char* const*>(argv), "-:f:H:h", options, nullptr)) != -1;) {
        if (!hosts.empty() && (letter == 1 || letter == 'f' || letter == 'H'))
            fail("give one hostfile or one list");
        switch (letter) {
            case 1:
            case 'f': hosts = read_hostfile(optarg); break;
            case 'H': hosts = parse_host_list(optarg); break;
            case 'i': wanted.idle_limit = std::chrono::ceil<seconds>(parse_duration(optarg)); break;
            case 'o':
                ssh_options.push_back(with_origin("--ssh-option", [] { return checked_ssh_option(optarg); }));
                break;
            case 'h': fmt::print("{}", kBootHelp); return false;
            case ':': fail("{} needs a value", argv[optind - 1]);
            default: fail("{} is not an option; see yasmin boot --help", in_quotes(argv[optind - 1]));
        }
    }
    if (!ssh_options.empty()) wanted.ssh_options = std::move(ssh_options);
    if (!hosts.empty()) wanted.hosts.clear();
    for (const Host& host : hosts)
        wanted.hosts.push_back({host.name, host.user, host.port, host.slots, wire::encode(host)});
    return true;
}

std::string describe(const BootedHost& host) {
    switch (host.state) {
        case HostState::kUp: return host.jobs == 0 ? "up" : fmt::format("up, {}", counted(host.jobs, "job"));
        case HostState::kLocal: return "up (this host)";
        case HostState::kStarting: return host.detail.empty() ? "starting" : "restarting: " + host.detail;
        default: return "down: " + host.detail;
    }
}

} // namespace

int boot_command(int argc, const char* const* argv) {
    const std::optional<MuxState> present = query_mux({}, kAnswerLimit);
    Request request{Request::Kind::kBoot, present.value_or(MuxState{.idle_limit = kDefaultIdleLimit})};
    if (!parse_boot(argc, argv, request.state)) return 0;
    if (request.state.hosts.empty()) fail("name the hosts to boot, with a hostfile or -H");

    const std::string yrun = own_yrun();
    if (!present || present->build != build_stamp(yrun)) start_mux(yrun, true);
    const std::optional<MuxState> booted = query_mux(request, kBootLimit);
    if (!booted) fail("the multiplexer ended before the hosts were booted");
    int status = 0;
    for (const BootedHost& host : booted->hosts) {
        if (host.state != HostState::kDown) continue;
        fmt::print(stderr, "yasmin: cannot reach {}: {}\n", host.name, host.detail);
        status = kOwnFailure;
    }
    return status;
}

int status_command(int argc, const char* const* argv) {
    if (asked_for_help(argc, argv, "Lists the booted hosts. Succeeds if there are some and all are up."))
        return 0;
    const std::optional<MuxState> state = query_mux({}, kAnswerLimit);
    if (!state) {
        fmt::print("No hosts are booted.\n");
        return 1;
    }
    std::size_t width = 4;
    for (const BootedHost& host : state->hosts) width = std::max(width, host.name.size());
    bool all_up = true;
    fmt::print("{:<{}}  SLOTS  STATE\n", "HOST", width);
    for (const BootedHost& host : state->hosts) {
        fmt::print("{:<{}}  {:>5}  {}\n", host.name, width, host.slots, describe(host));
        all_up &= host.state == HostState::kUp || host.state == HostState::kLocal;
    }
    if (state->build != build_stamp(own_yrun())) {
        fmt::print("The agents are of another build; the next job or boot replaces them.\n");
    }
    fmt::print("They leave after {} without a job.\n",
               state->idle_limit.count() % 3600 == 0 ? fmt::format("{} h", state->idle_limit.count() / 3600)
                                                     : fmt::format("{} s", state->idle_limit.count()));
    return all_up ? 0 : 1;
}

int halt_command(int argc, const char* const* argv) {
    if (asked_for_help(argc, argv, "Ends the booted agents, and the jobs that run through them.")) return 0;
    if (!query_mux({Request::Kind::kHalt}, kAnswerLimit) && connect_to_mux())
        fail("the multiplexer does not answer");
    return 0;
}

} // namespace yasmin::persistent
