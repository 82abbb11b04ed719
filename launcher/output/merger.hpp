#pragma once

#include <cstdint>
#include <deque>
#include <functional>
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
    /// Names the ranks, in ascending order, that printed one text.
    using Heading = std::function<std::string(const std::vector<int>& ranks)>;

    explicit Merger(Heading heading);

    /// Throws if the file cannot be written.
    void add(int rank, std::string_view bytes);

    /// Turns all that was added into text for `next`.
    void seal();

    /// The next piece of that text; empty at its end.
    std::string next();
    bool has_next() const { return !groups_.empty(); }

private:
    /// Tells texts apart, however they were cut into pieces.
    class Digest {
    public:
        void add(std::string_view bytes);
        auto operator<=>(const Digest&) const = default;

    private:
        void add_block(std::string_view block);

        std::uint64_t blocks_ = 0, hash_ = 0;
        std::string rest_; ///< Less than a block.
    };

    /// A rank's pieces form a chain through the file.
    struct Chain {
        std::int64_t first = -1, last = -1;
        Digest digest;
    };

    struct Group {
        std::vector<int> ranks; ///< Emptied once the heading is given.
        std::int64_t position;
    };

    void store(std::int64_t position, std::string_view bytes, std::string_view more = {});
    void load(std::int64_t position, void* to, std::size_t size) const;

    Heading heading_;
    std::string folder_;
    Fd file_;
    std::int64_t end_ = 0;
    std::map<int, Chain> chains_;
    std::deque<Group> groups_;
};

} // namespace yasmin::output
