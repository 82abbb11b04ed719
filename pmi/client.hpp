#pragma once

#include <string>

#include "base/fd.hpp"
#include "pmi/codec.hpp"

namespace yasmin::pmi {

/// To that port of the loopback address. Empty if nobody listens there.
Fd connect_to_port(int port);

/// Says on such a connection which rank this is, before a Client uses it. False if another client has that
/// place.
bool ask_for_place(int connection, int id);

/// A rank's end of PMI-2, as far as exchanging keys needs it. Calls block, and throw an Error that names the
/// command which failed.
class Client {
public:
    /// Opens the dialogue on the launcher's socket, which stays the caller's.
    explicit Client(int socket);

    int rank() const { return rank_; }
    int size() const { return size_; }

    void put(const std::string& key, const std::string& value);
    /// Collective. What any rank put before it can be got after it.
    void fence();
    std::string get(const std::string& key);
    /// Tells the launcher that this rank ends in good order. Never throws: the launcher may be gone.
    void finalize() noexcept;
    /// Asks the launcher to end the job, and returns. False if the launcher is gone.
    bool abort(const std::string& message) const noexcept;

private:
    Command call(const Command& command);

    int socket_;
    int rank_ = 0, size_ = 1;
    std::string job_, input_;
};

} // namespace yasmin::pmi
