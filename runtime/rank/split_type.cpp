#include "runtime/rank/split_type.hpp"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "base/sockets.hpp"
#include "base/standard_streams.hpp"
#include "runtime/include/yasmin.h"
#include "runtime/settings/settings.hpp"
#include "runtime/support/hardware.hpp"

namespace yasmin::runtime {
namespace {

/// Identifies something that members may share.
using IdentityHash = std::uint64_t;
constexpr IdentityHash kNoIdentity = 0;
constexpr int kNoColour = -1;

constexpr std::pair<std::string_view, Domain> kDomains[] = {
    {"numa", Domain::numa}, {"socket", Domain::socket}, {"l3", Domain::l3}};

std::optional<Domain> domain_named(std::string_view name) {
    for (const auto& [word, domain] : kDomains) {
        if (word == name) return domain;
    }
    return {};
}

IdentityHash hash_of(std::string_view identity, std::uint64_t scope = 0) {
    return identity.empty() ? kNoIdentity : mix(std::hash<std::string_view>()(identity), scope) | 1;
}

/// Collective. The first member with the same hash.
int colour_of(Group& parent, IdentityHash own, std::uint64_t purpose) {
    const std::vector<IdentityHash> hashes = parent.gather_values(own, purpose);
    return own == kNoIdentity
               ? kNoColour
               : static_cast<int>(std::find(hashes.begin(), hashes.end(), own) - hashes.begin());
}

/// Where a path is tried: in the folder itself, or beside the file.
struct ProbeLocation {
    std::string folder, file;
    std::string identity; // among the host's; empty if the path cannot be written to
};

ProbeLocation probe_location_of(const char* path) {
    char real[PATH_MAX];
    struct stat status {};
    if (!realpath(path, real) || stat(real, &status) < 0 || access(real, W_OK) < 0) return {};
    const std::string whole = real, identity = fmt::format("{} {}", status.st_dev, status.st_ino);
    if (S_ISDIR(status.st_mode)) return {whole, "", identity};
    if (!S_ISREG(status.st_mode)) return {};
    return {whole.substr(0, whole.rfind('/')), whole.substr(whole.rfind('/')), identity};
}

/// Collective. Of the members that a host knows to share the path, the first leaves a file there. The colour
/// is the first member whose file can be seen. Each name is new, so no file system has a stale answer for it.
int colour_by_path(Group& parent, std::uint32_t host, const char* path, std::uint64_t purpose) {
    struct Probe {
        IdentityHash instance;
        std::uint64_t nonce;
    };
    const ProbeLocation location = probe_location_of(path);
    Probe own{hash_of(location.identity, host), 0};
    randombytes_buf(&own.nonce, sizeof own.nonce);
    const std::vector<Probe> probes = parent.gather_values(own, purpose);
    const auto file_of = [&](int member) {
        return fmt::format("{}/.yasmin-{:016x}", location.folder,
                           mix(probes[member].nonce, hash_of(location.file)));
    };

    std::vector<int> writers;
    std::set<IdentityHash> known{kNoIdentity};
    for (int member = 0; member < parent.size(); ++member) {
        if (known.insert(probes[member].instance).second) writers.push_back(member);
    }
    const bool wrote =
        std::binary_search(writers.begin(), writers.end(), parent.rank()) &&
        Fd(open(file_of(parent.rank()).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    parent.barrier();
    const auto seen = own.instance == kNoIdentity
                          ? writers.end()
                          : std::find_if(writers.begin(), writers.end(), [&](int writer) {
                                return access(file_of(writer).c_str(), F_OK) == 0;
                            });
    parent.barrier();
    if (wrote) unlink(file_of(parent.rank()).c_str());
    return seen == writers.end() ? kNoColour : *seen;
}

/// Collective. Of its host's subnets, the one with the most hosts. A subnet in which two hosts have the same
/// address is a private bridge on each. A host with no subnet is on its own.
IdentityHash subnet_hash(Group& parent, std::uint32_t host, std::uint64_t purpose) {
    struct Address {
        IdentityHash address, subnet;
    };
    struct HostAddresses {
        std::uint64_t host;
        std::array<Address, 16> addresses;
    };
    HostAddresses own{host, {}};
    const std::vector<NetworkAddress> addresses = network_addresses(settings().interfaces);
    for (std::size_t at = 0; at < std::min(addresses.size(), own.addresses.size()); ++at)
        own.addresses[at] = {hash_of(addresses[at].address), hash_of(addresses[at].subnet)};

    std::map<IdentityHash, std::uint64_t> host_at;
    std::map<IdentityHash, std::set<std::uint64_t>> hosts_on;
    std::set<IdentityHash> useless{kNoIdentity};
    for (const HostAddresses& member : parent.gather_values(own, purpose)) {
        for (const Address& entry : member.addresses) {
            if (host_at.try_emplace(entry.address, member.host).first->second != member.host)
                useless.insert(entry.subnet);
            hosts_on[entry.subnet].insert(member.host);
        }
    }
    std::pair<std::size_t, IdentityHash> best{0, hash_of("host", host)};
    for (const Address& entry : own.addresses) {
        if (!useless.contains(entry.subnet))
            best = std::max(best, {hosts_on[entry.subnet].size(), entry.subnet});
    }
    return best.second;
}

int colour_by_type(Group& parent, std::uint32_t host, int type, const char* what) {
    const StandardStreamsGuard streams;
    const std::uint64_t purpose = mix(type, type == SCI_SPLIT_LOCALE ? hash_of(what) : 0);
    switch (type) {
        case SCI_SPLIT_FILEPATH: return colour_by_path(parent, host, what, purpose);
        case SCI_SPLIT_DEVICE: return colour_of(parent, hash_of(device_identity(what), host), purpose);
        case SCI_SPLIT_LOCALE: {
            const std::optional<Domain> domain = domain_named(what);
            return colour_of(
                parent, domain ? hash_of(domain_identity(*domain), host) : subnet_hash(parent, host, purpose),
                purpose);
        }
        default: return static_cast<int>(host);
    }
}

} // namespace

bool is_split_type(int type, const char* what) {
    if (type == SCI_SPLIT_LOCALE) return what && (domain_named(what) || std::string_view(what) == "subnet");
    return type == SCI_SPLIT_SHARED || ((type == SCI_SPLIT_FILEPATH || type == SCI_SPLIT_DEVICE) && what);
}

Group* split_by_type(Groups& groups, Group& parent, const Job& job, int type, const char* what) {
    const NoCancellation no_cancellation;
    const std::string own_copy = what && type != SCI_SPLIT_SHARED ? what : ""; // the kernel will read it
    return groups.split(parent, colour_by_type(parent, job.host(), type, own_copy.c_str()), parent.rank(),
                        type);
}

} // namespace yasmin::runtime
