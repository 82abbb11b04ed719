// Files and lists that people write.
#include <algorithm>

#include "base/error.hpp"
#include "hostfiles/hostfile.hpp"
#include "launcher/connect/ssh/config.hpp"
#include "launcher/placement/slot_list.hpp"
#include "launcher/plan/rankfile.hpp"
#include "tests/fuzz/targets.hpp"

namespace yasmin::fuzz {
namespace {

/// A range of thousands of hosts is right, and would take all of the fuzzer's time.
bool may_have_long_range(std::string_view text) {
    for (std::size_t dash = text.find('['); (dash = text.find('-', dash)) != text.npos; ++dash) {
        const std::size_t first = std::min(text.find_first_not_of("0 \t", dash + 1), text.size());
        const std::size_t digits = std::min(text.find_first_not_of("0123456789", first), text.size()) - first;
        if (digits > 2 && digits < 8) return true;
    }
    return false;
}

/// Names and users end up on the command lines of ssh and of resource managers.
bool is_harmless(std::string_view word) {
    const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) ||
               std::string_view("-_.:%@").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    return !word.starts_with('-') && word.size() <= 253 && std::all_of(word.begin(), word.end(), plain);
}

/// The kernel would cut a path or a variable there.
bool has_no_null(std::string_view text) { return text.find('\0') == text.npos; }

void check(const HostList& hosts) {
    int slots = 0;
    for (const Host& host : hosts) {
        FUZZ_CHECK(!host.name.empty() && is_harmless(host.name) && is_harmless(host.user));
        FUZZ_CHECK(host.slots > 0 && host.max_slots >= 0 && host.port >= 0 && host.port < 65536);
        FUZZ_CHECK(hosts.find(host.name) == &host && has_no_null(host.directory));
        FUZZ_CHECK(std::all_of(host.environment.begin(), host.environment.end(), has_no_null));
        slots += host.slots;
    }
    FUZZ_CHECK(slots == hosts.slots() && slots <= kMaxRanks);
}

} // namespace

void hostfile(std::string_view text) {
    if (may_have_long_range(text)) return;
    HostGroups groups;
    try {
        check(parse_hostfile(text, "FILE", &groups));
    } catch (const Error& error) {
        FUZZ_CHECK(std::string_view(error.what()).starts_with("FILE"));
        throw;
    }
    for (const auto& group : groups) check(group.second);
}

void host_list(std::string_view text) {
    static const HostGroups groups{{"gpu", parse_host_list("gpu[1-2]:2")}};
    if (!may_have_long_range(text)) check(parse_host_list(text, groups));
}

/// For a host with two sockets of two cores.
void rankfile(std::string_view text) {
    Rankfile file;
    try {
        file = parse_rankfile(text, "FILE");
    } catch (const Error& error) {
        FUZZ_CHECK(std::string_view(error.what()).starts_with("FILE"));
        throw;
    }
    check(file.hosts);
    Topology topology;
    for (int cpu = 0; cpu < 4; ++cpu) topology.threads.push_back({cpu, cpu, 0, 0, cpu / 2});
    int rank = 0;
    for (const RankfileLine& line : file.lines) {
        FUZZ_CHECK(line.rank == rank++ && line.host >= 0 &&
                   (line.relative || line.host < std::ssize(file.hosts)));
        const std::vector<int> cpus = SlotList(line.slots).cpus_on(topology, Level::kCore);
        FUZZ_CHECK(!cpus.empty() && cpus.front() >= 0 && cpus.back() < 4);
    }
}

/// As the text of an option, whose Include lines open no file.
void ssh_config(std::string_view text) {
    const connect::SshConfig config({std::string(text)}, {"ann", "/nonexistent"}, "/nonexistent");
    const connect::HostConfig host = config.resolve({"node1", "bob", 2222});
    FUZZ_CHECK(host.user == "bob" && host.value("port") == "2222");
    for (const auto& setting : host.values) FUZZ_CHECK(!setting.second.empty());
    if (!host.unsupported.empty()) fail("only ssh can deal with {}", host.unsupported);
}

} // namespace yasmin::fuzz
