#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace yasmin::pmi {

/// The start of a connection to PMI_PORT, up to the command in which the client says its PMI_ID. A PMI-1
/// client does so first, in "initack". A PMI-2 client does so in "fullinit", once its "init" has been
/// answered. Does no I/O.
class PortGreeting {
public:
    /// Returns the bytes to send. Throws an Error if this is no such greeting.
    std::string receive(std::string_view bytes);

    std::optional<int> id() const { return id_; }
    bool is_pmi2() const { return is_pmi2_; }
    /// The client has sent "is_free", a command of our own that takes no place. It gets a refusal or nothing.
    bool only_asks() const { return only_asks_; }
    /// For the rank's session: the command with the id, and all that came after it.
    const std::string& rest() const { return input_; }

    /// The answer to that command if the rank's place is taken.
    std::string refusal() const;

private:
    std::string input_;
    std::optional<int> id_;
    bool is_pmi2_ = false, only_asks_ = false;
};

} // namespace yasmin::pmi
