// The two wire formats of PMI. Both carry a command's name and a list of fields.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pmi/world.hpp"

namespace yasmin::pmi {

/// A client that sends more than this for one command is not speaking PMI.
constexpr std::size_t kLongestCommand = 1 << 20;

struct Command {
    std::string name;
    Entries fields;

    /// The first field of that name, or null.
    const std::string* find(std::string_view key) const;
    /// These two throw an Error if the field is missing or malformed.
    const std::string& text(std::string_view key) const;
    int number(std::string_view key) const;

    bool operator==(const Command&) const = default;
};

// `take_*` removes one command from the front of `input`, or returns nothing if only a part of it
// has arrived. It throws an Error on what can never become a command.

/// "cmd=NAME key=value ...\n", or "mcmd=NAME\n", a line for each field, and "endcmd\n".
std::optional<Command> take_pmi1(std::string_view& input);
std::string encode_pmi1(const Command& command);

/// A length padded to 6 bytes, then "cmd=NAME;key=value;...", with ";" doubled in values.
std::optional<Command> take_pmi2(std::string_view& input);
std::string encode_pmi2(const Command& command);

} // namespace yasmin::pmi
