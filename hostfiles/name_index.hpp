#pragma once

#include <strings.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace yasmin {

/// Finds places in a sequence by name, whatever the case. It keeps no names, so that a list of a
/// million hosts is indexed, copied and freed without an allocation for each.
class NameIndex {
public:
    /// `name_at(place)` gives the name under which a place was inserted.
    template <class NameAt>
    std::optional<std::size_t> find(std::string_view name, const NameAt& name_at) const {
        if (cells_.empty()) return std::nullopt;
        const std::uint32_t hash = hash_of(name);
        for (std::size_t i = wrapped(hash); cells_[i].hash; i = wrapped(i + 1)) {
            if (cells_[i].hash != hash) continue;
            const std::string_view other = name_at(cells_[i].place);
            if (other.size() == name.size() && ::strncasecmp(other.data(), name.data(), name.size()) == 0)
                return cells_[i].place;
        }
        return std::nullopt;
    }

    void insert(std::string_view name, std::size_t place) {
        if (2 * ++size_ > cells_.size()) {
            const std::vector<Cell> old =
                std::exchange(cells_, std::vector<Cell>(std::max<std::size_t>(8, 2 * cells_.size())));
            for (const Cell cell : old) {
                if (cell.hash) put(cell);
            }
        }
        put({hash_of(name), static_cast<std::uint32_t>(place)});
    }

private:
    struct Cell {
        std::uint32_t hash = 0, place = 0; ///< A hash of 0 marks a free cell.
    };

    /// FNV-1a, blind to the bit that tells the cases apart.
    static std::uint32_t hash_of(std::string_view name) {
        std::uint64_t hash = 0xcbf29ce484222325;
        for (const unsigned char letter : name) hash = (hash ^ (letter | 0x20)) * 0x100000001b3;
        return static_cast<std::uint32_t>(hash ^ hash >> 32) | 1U << 31;
    }

    std::size_t wrapped(std::size_t i) const { return i & (cells_.size() - 1); }

    void put(Cell cell) {
        std::size_t i = wrapped(cell.hash);
        while (cells_[i].hash) i = wrapped(i + 1);
        cells_[i] = cell;
    }

    std::vector<Cell> cells_;
    std::size_t size_ = 0;
};

} // namespace yasmin
