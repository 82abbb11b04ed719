#include "runtime/transport/tcp/stalls.hpp"

#include <algorithm>

#include "runtime/transport/tcp/host_address.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr std::size_t kMaxWarnings = 8; // a dead switch takes many ports with it

std::string name_of(Stall::End end, const AddressTable& address_table) {
    const AddressTable::Host& host = address_table.hosts.at(end.host);
    const std::vector<Interface> interfaces = interfaces_in(host.address);
    if (end.interface >= interfaces.size()) return host.name;
    return fmt::format("{} ({})", host.name, interfaces[end.interface].name);
}

} // namespace

std::string StallLog::warning_about(const Stall& stall, const AddressTable& address_table) {
    const auto is_part = [&](Stall::End end) { return end == stall.one || end == stall.other; };
    if (named_.size() == 2 * kMaxWarnings || std::any_of(named_.begin(), named_.end(), is_part)) return {};
    const auto [first, second] = std::minmax(stall.one, stall.other);
    named_.insert(named_.end(), {first, second});
    return fmt::format("the link between {} and {} has stopped answering{}", name_of(first, address_table),
                       name_of(second, address_table),
                       named_.size() == 2 * kMaxWarnings ? "; further ones will not be reported" : "");
}

} // namespace yasmin::runtime::transport::tcp
