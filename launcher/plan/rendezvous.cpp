#include "launcher/plan/rendezvous.hpp"

#include <algorithm>
#include <future>

#include "base/sockets.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"

namespace yasmin {
namespace {

std::vector<std::string> resolve(const std::string& name) {
    constexpr std::chrono::seconds kLongestWait{2};
    const auto answer = std::make_shared<std::promise<std::vector<std::string>>>();
    auto future = answer->get_future();
    run_detached([name, answer] {
        const Addresses addresses = look_up(name, "0");
        std::vector<std::string> texts;
        for (const addrinfo* entry = addresses.first.get(); entry; entry = entry->ai_next)
            texts.push_back(address_text(*entry->ai_addr));
        answer->set_value(std::move(texts));
    });
    if (future.wait_for(kLongestWait) != std::future_status::ready) return {};
    return future.get();
}

bool is_loopback(const std::string& address) { return address.starts_with("127.") || address == "::1"; }

bool has_address(const NetworkView& host, const std::string& address) {
    return std::ranges::count(host.own, address, &NetworkAddress::text) > 0;
}

} // namespace

NetworkView view_network(const std::string& name, std::string_view interfaces) {
    NetworkView view{.resolved = resolve(name)};
    if (!interfaces.empty()) view.own = network_addresses(interfaces);
    view.chosen = static_cast<int>(view.own.size());
    for (NetworkAddress& address : network_addresses("")) {
        if (!has_address(view, address.text)) view.own.push_back(std::move(address));
    }
    const std::vector<std::string_view> connection = split(variable("SSH_CONNECTION"));
    if (connection.size() == 4) view.login = connection[2];
    return view;
}

std::string choose_rendezvous(const std::string& name, std::span<const NetworkView> views) {
    const NetworkView& first = views[0];
    const std::span others = views.subspan(1);
    const auto leads_there = [&](const NetworkView& view) {
        // A second login on that machine may know it by a loopback address too.
        const bool is_there =
            &view == &first ||
            (!first.own.empty() &&
             std::ranges::equal(view.own, first.own, {}, &NetworkAddress::text, &NetworkAddress::text));
        return std::ranges::any_of(view.resolved, [&](const std::string& address) {
            return has_address(first, address) || (is_there && is_loopback(address));
        });
    };
    if (std::ranges::all_of(views, leads_there)) return name;

    // Every host may have the same address on a bridge of its own, as with Docker.
    const auto is_unique = [&](const NetworkAddress& address) {
        return std::ranges::none_of(others,
                                    [&](const NetworkView& view) { return has_address(view, address.text); });
    };
    const auto is_neighbour = [&](const NetworkAddress& address) {
        return is_unique(address) && std::ranges::all_of(others, [&](const NetworkView& view) {
                   return std::ranges::count(view.own, address.subnet, &NetworkAddress::subnet) > 0;
               });
    };
    const auto merit = [&](const NetworkAddress& address) {
        return std::tuple(&address - first.own.data() < first.chosen, is_neighbour(address),
                          address.text == first.login, is_unique(address));
    };
    const auto best = std::ranges::max_element(first.own, {}, merit);
    if (best == first.own.end()) return others.empty() ? "127.0.0.1" : name;

    // A public address that a router translates is on no interface.
    const auto resolves = [](const NetworkView& view) {
        return !std::ranges::all_of(view.resolved, is_loopback);
    };
    const bool name_is_better = !first.chosen && !is_neighbour(*best) && std::ranges::all_of(views, resolves);
    return name_is_better ? name : best->text;
}

} // namespace yasmin
