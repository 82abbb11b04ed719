// A host's ssh configuration, turned into the terms of a libssh login.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "launcher/connect/ssh/config.hpp"

namespace yasmin::connect {

/// libssh cannot log in, or must not, and has run nothing. The system's ssh may do better.
struct NeedsSystemSsh : Error {
    using Error::Error;
};

/// For a host to accept a connection and say that it speaks ssh, where the user sets no ConnectTimeout.
inline constexpr std::chrono::seconds kDefaultConnectTimeout{10};

struct Login {
    std::string host_name, user;
    int port;
    int address_family;
    std::chrono::seconds connect_timeout;

    std::vector<std::string> key_exchanges, ciphers, macs, host_key_types, user_key_types;
    bool needs_first_exchange; ///< it is post-quantum, and the user will have no other in its place
    int least_rsa_bits;

    std::string known_as; ///< the host's name in known_hosts files
    std::vector<std::string> known_hosts_files;
    bool accepts_unknown_key; ///< ssh would accept it too, and would record it nowhere

    std::string agent_socket; ///< empty: use no agent
    std::vector<std::string> identity_files;
};

/// The type that a key has in files, for the name of a signature algorithm.
std::string key_type_of(std::string algorithm);

/// Throws NeedsSystemSsh if the configuration asks for anything that libssh would not do as ssh does.
Login plan_login(const HostConfig& config, const Account& account);

} // namespace yasmin::connect
