// OpenSSH 9.8 and later count every connection that ends unauthenticated against its source address, and
// refuse that address after a few. Some failures cannot be foreseen; this keeps them from being repeated.
#pragma once

#include <mutex>
#include <optional>
#include <string>

namespace yasmin::connect {

/// Files in a private folder of this host's, which later launches share. Each is good for an hour. Trouble
/// with them is no error: the login is then simply tried. For any thread.
class FailureCache {
public:
    struct Failure {
        std::string reason;
        bool ssh_too = false; ///< Not only libssh failed.
    };

    explicit FailureCache(std::string folder) : folder_(std::move(folder)) {}

    const std::string& folder() const { return folder_; }

    /// False where no login has failed of late, which spares making a key.
    bool may_have_any() const;

    /// `key` is any text that changes when the outcome may.
    std::optional<Failure> find(const std::string& key) const;
    void store(const std::string& key, const Failure& failure) const;
    void erase(const std::string& key) const;

private:
    bool exists() const;
    std::string path_of(const std::string& key) const;

    std::string folder_;
    mutable std::once_flag swept_;
};

} // namespace yasmin::connect
