#include "launcher/job/host_reports.hpp"

namespace yasmin::job {

std::optional<int> HostReports::add(const protocol::Ready& ready) {
    if (ready.host >= std::ssize(plan_.hosts)) return std::nullopt; // only a spawn wants it
    if (!plan_.job.rendezvous_host.empty()) {
        views_.insert(ready.host == 0 ? views_.begin() : views_.end(), ready.network);
        has_first_view_ |= ready.host == 0;
    }
    if (ready.identity.empty() || !plan_.with_aliases) return std::nullopt;
    int& first = first_by_identity_.try_emplace(ready.identity, ready.host).first->second;
    const int earlier = first;
    if (earlier == ready.host) return std::nullopt;
    first = std::min(earlier, ready.host);
    later_.emplace_back(std::max(earlier, ready.host), &first);
    return earlier;
}

std::vector<Alias> HostReports::aliases() const {
    std::vector<Alias> aliases;
    aliases.reserve(later_.size());
    for (const auto& [host, first] : later_) aliases.push_back({host, *first});
    return aliases;
}

std::string HostReports::rendezvous() const {
    return has_first_view_ ? choose_rendezvous(plan_.job.rendezvous_host, views_) : "";
}

} // namespace yasmin::job
