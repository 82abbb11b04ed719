#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace yasmin::output {

/// For --merge: keeps each rank's output in a nameless temporary file, and at the end gives every
/// distinct text once, under the ranks that printed it. Its memory does not grow with the volume.
class Merger {
public:
    Merger();

    /// Throws if the file cannot be written.
    void add(int rank, std::string_view bytes);

    /// Turns all that was added into text for `next`.
    void seal();

    /// The next piece of that text; empty at its end.
    std::string next();
    bool has_next() const { return !groups_.empty(); }

private:
    /// A rank's pieces form a chain through the file.
    struct Chain {
        std::int64_t first = -1, last = -1, size = 0;
        unsigned __int128 digest = 0;
    };
    struct Group {
        std::vector<int> ranks; ///< Emptied once the heading is given.
        std::int64_t position;
    };

    void store(std::int64_t position, std::string_view bytes);
    void load(std::int64_t position, void* to, std::size_t size) const;

    std::string folder_;
    Fd file_;
    std::int64_t end_ = 0;
    std::map<int, Chain> chains_;
    std::deque<Group> groups_;
};

} // namespace yasmin::output
