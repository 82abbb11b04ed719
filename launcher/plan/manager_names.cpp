#include "launcher/plan/manager_names.hpp"

#include <utility>

namespace yasmin {

ManagerNames::ManagerNames(const Manager& manager, const Allocation& allocation, const std::string& this_host)
    : ask_(manager.host_names) {
    if (!allocation.this_host.empty()) learn({allocation.this_host, this_host, this_host});
}

void ManagerNames::learn(const HostNames& host) {
    own_names_.try_emplace(host.managers, host.own);
    for (const std::string& name : {host.own, host.address}) {
        if (managers_names_.try_emplace(name, host.managers).second) known_.put({.name = name});
    }
}

void ManagerNames::ask_manager() {
    if (!ask_) return;
    for (const HostNames& host : std::exchange(ask_, nullptr)()) learn(host);
}

std::string ManagerNames::managers_name(const std::string& name) {
    if (!known_.match(name)) ask_manager();
    const Host* found = known_.match(name);
    return found ? managers_names_[found->name] : name;
}

std::string ManagerNames::own_name(const std::string& name) {
    if (!own_names_.contains(name)) ask_manager();
    const auto found = own_names_.find(name);
    return found == own_names_.end() ? name : found->second;
}

} // namespace yasmin
