#include "launcher/doctor/diagnosis.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace yasmin::doctor {
namespace {

constexpr std::chrono::seconds kSlowLogin{3};
constexpr std::size_t kMaxNamed = 8;
constexpr std::uint64_t kDescriptorsForRank = 4, kSpareDescriptors = 64;

class Findings {
public:
    void stops(const HostReport& report, std::string what, std::string cure) {
        add(true, report, std::move(what), std::move(cure));
    }
    void slows(const HostReport& report, std::string what, std::string cure) {
        add(false, report, std::move(what), std::move(cure));
    }

    std::vector<Finding> sorted() && {
        std::stable_partition(list_.begin(), list_.end(),
                              [](const Finding& finding) { return finding.stops; });
        return std::move(list_);
    }

private:
    void add(bool stops, const HostReport& report, std::string what, std::string cure) {
        const auto [entry, is_new] = index_.try_emplace(what, list_.size());
        if (is_new) list_.push_back({stops, std::move(what), std::move(cure)});
        std::vector<std::string>& hosts = list_[entry->second].hosts;
        if (hosts.empty() || hosts.back() != report.host) hosts.push_back(report.host);
    }

    std::vector<Finding> list_;
    std::map<std::string, std::size_t> index_;
};

void check_login(const HostReport& report, Findings& findings) {
    if (!report.failure.empty()) {
        findings.stops(report, report.failure,
                       "see to that, or leave the host out with --exclude; -v shows each step");
    }
    if (!report.fallback_reason.empty()) {
        findings.slows(report, "logins take the slower way: " + report.fallback_reason,
                       "`yasmin boot` logs in once for all the jobs to come");
    }
    if (report.login_time > kSlowLogin) {
        findings.slows(report, fmt::format("a login takes more than {} s", kSlowLogin.count()),
                       "look for slow commands in the shell's start-up files, or use `yasmin boot`");
    }
    if (report.facts && report.facts->agent_was_copied) {
        findings.slows(report, "it has no usable yrun at this host's path, so each job first sends a copy",
                       "install Yasmin at the same path on every host");
    }
}

void check_limits(const HostReport& report, const std::vector<protocol::Limit>& own_limits,
                  Findings& findings) {
    const std::vector<std::uint64_t>& hard = report.facts->hard_limits;
    const auto raise = [](std::string_view item) {
        return fmt::format("have the hard limit `{}` raised in /etc/security/limits.conf", item);
    };
    const std::uint64_t ranks = report.ranks;
    if (hard.at(RLIMIT_NOFILE) < ranks * kDescriptorsForRank + kSpareDescriptors) {
        findings.stops(report,
                       fmt::format("{} open files are too few for {} ranks", hard[RLIMIT_NOFILE], ranks),
                       raise("nofile"));
    }
    if (hard.at(RLIMIT_NPROC) <= ranks) {
        findings.stops(report,
                       fmt::format("{} processes are too few for {} ranks", hard[RLIMIT_NPROC], ranks),
                       raise("nproc"));
    }
    if (report.facts->has_rdma && hard.at(RLIMIT_MEMLOCK) != RLIM_INFINITY) {
        findings.slows(report, fmt::format("RDMA may lock only {} KiB of memory", hard[RLIMIT_MEMLOCK] >> 10),
                       raise("memlock"));
    }
    const std::map<int, std::string_view> inherited = {
        {RLIMIT_STACK, "stack"}, {RLIMIT_AS, "as"}, {RLIMIT_DATA, "data"}};
    for (const protocol::Limit& limit : own_limits) {
        const auto item = inherited.find(limit.resource);
        if (item == inherited.end() || hard.at(limit.resource) >= limit.soft) continue;
        findings.slows(
            report,
            fmt::format("its `{}` limit of {} KiB is below yours", item->second, hard[limit.resource] >> 10),
            raise(item->second));
    }
}

void check_host(const HostReport& report, Findings& findings) {
    const HostFacts& facts = *report.facts;
    for (const std::string& error : facts.path_errors) {
        findings.stops(report, error,
                       contains(error, "working directory")
                           ? "create it there, or choose another with --wdir"
                           : "install it there, or have yrun carry it with --stage");
    }
    if (report.ranks > facts.cpus) {
        findings.slows(report, fmt::format("{} ranks would share {} CPUs", report.ranks, facts.cpus),
                       "give it fewer slots, or use --ppn cores");
    }
}

void check_network(const HostReport& report, Findings& findings) {
    const HostFacts& facts = *report.facts;
    for (const std::string& name : facts.missing_interfaces) {
        findings.stops(report, fmt::format("interface {} is missing, down or without an address", name),
                       "correct YASMIN_INTERFACES, or the hostfile's `interfaces`");
    }
    if (facts.listen_address.addresses.empty() && facts.missing_interfaces.empty()) {
        findings.stops(report, "it has no address that other hosts could reach",
                       "bring up a network interface");
    }
    if (facts.ports != 0 && facts.ports <= report.ranks) {
        findings.stops(report, fmt::format("YASMIN_PORTS is too narrow for {} ranks", report.ranks),
                       "allow a port for each rank of a host, and one more");
    }
    for (const auto& [peer, why] : report.unreachable_peers) {
        findings.stops(
            report, fmt::format("no TCP connection to {} ({})", peer, why),
            "have firewalls and routes allow TCP between all hosts, or name open ports in YASMIN_PORTS");
    }
    if (!facts.userfault_error.empty()) {
        findings.slows(report,
                       facts.userfault_error + ", so shared pages move the slower way, through mprotect",
                       "use Linux 5.19 or later, and in a container allow the userfaultfd system call");
    }
}

} // namespace

std::vector<Finding> diagnose(const std::vector<HostReport>& reports,
                              const std::vector<protocol::Limit>& limits) {
    Findings findings;
    for (const HostReport& report : reports) {
        check_login(report, findings);
        if (!report.facts) continue;
        check_host(report, findings);
        check_limits(report, limits, findings);
        if (reports.size() > 1) check_network(report, findings);
    }
    return std::move(findings).sorted();
}

std::string describe(const std::vector<Finding>& findings, std::size_t hosts) {
    std::string text;
    std::size_t problems = 0;
    for (const Finding& finding : findings) {
        const std::size_t named = std::min(finding.hosts.size(), kMaxNamed),
                          more = finding.hosts.size() - named;
        text += fmt::format("{}: {}{}: {}\n    cure: {}\n", finding.stops ? "problem" : "warning",
                            joined({finding.hosts.data(), named}, ", "),
                            more ? fmt::format(" and {} more", more) : "", finding.what, finding.cure);
        problems += finding.stops;
    }
    return text + fmt::format("{} checked: {}, {}\n", counted(hosts, "host"), counted(problems, "problem"),
                              counted(findings.size() - problems, "warning"));
}

} // namespace yasmin::doctor
