// Looks hosts up in known_hosts files. libssh's own reader skips revocations, lets a negated
// pattern match, and is not thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin::connect {

struct KnownKey {
    std::string type, base64;
    std::string place; ///< FILE:LINE
    bool revoked;
};

/// Reads each file once. For any thread.
class KnownHosts {
public:
    /// The plain and the revoked keys that the files hold for the name.
    std::vector<KnownKey> find(const std::string& name, const std::vector<std::string>& files);

private:
    const std::string& contents(const std::string& file);

    std::mutex mutex_;
    std::map<std::string, std::string> contents_;
};

} // namespace yasmin::connect
