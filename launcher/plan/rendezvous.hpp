// For --torch-env: a name or address of rank 0's host that every rank can reach. The name in the list may be
// known only to ssh or to a resource manager, so each host says what it sees.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/sockets.hpp"

namespace yasmin {

struct NetworkView {
    std::vector<NetworkAddress> own;   ///< Those on the interfaces that the user chose come first.
    int chosen = 0;                    ///< How many those are.
    std::string login;                 ///< The address at which ssh came in, if it did.
    std::vector<std::string> resolved; ///< What the name of rank 0's host stands for here.

    void fields(auto& visit) { visit(own, chosen, login, resolved); }
};

/// This host's. `interfaces` is a comma list, or empty. Waits two seconds at most for a name server.
NetworkView view_network(const std::string& name, std::string_view interfaces);

/// The name if it leads every host to rank 0's, whose view is the first, and otherwise an address. Pure.
std::string choose_rendezvous(const std::string& name, std::span<const NetworkView> views);

} // namespace yasmin
