// A YAML document as a plain tree that remembers its lines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin {

struct Yaml {
    enum class Kind : std::uint8_t { kNull, kScalar, kList, kMap };

    Kind kind = Kind::kNull;
    int line = 0;            ///< For a member of a map, that of its key.
    std::string key;         ///< For a member of a map.
    std::string text;        ///< For a scalar.
    std::vector<Yaml> items; ///< Of a list or a map, in the file's order.

    /// The text, or an Error that names the key.
    const std::string& scalar() const;

    /// One scalar, or a list of them. A map of scalars gives KEY=VALUE for each member.
    std::vector<std::string> words() const;
};

/// Resolves aliases and merge keys. Throws a PlacedError, also for a repeated key or a second document.
Yaml parse_yaml(const std::string& text, std::string_view origin);

} // namespace yasmin
