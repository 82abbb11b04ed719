#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::agent {

/// Feeds standard input to those of this host's ranks that get it. A block is acknowledged once it is
/// in the pipe of every one of them, which is what lets yrun read on.
class RankInput {
public:
    /// `readers` is how many ranks will call `open`.
    RankInput(EventLoop& loop, int readers, std::function<void(protocol::InputTaken)> acknowledge);

    /// Returns the end for the rank to read.
    Fd open(int global_rank);

    /// The rank has ended, and holds up nobody any more.
    void close(int global_rank);

    /// An empty block is the end.
    void feed(std::string block);

private:
    struct Reader {
        Fd fd;
        FdWatch watch;
        std::size_t block = 0, offset = 0; ///< Its next byte. Blocks count from the start of the input.
    };

    struct Block {
        std::string bytes;
        std::size_t readers_left;
    };

    bool write_to(Reader& reader);
    void drop(int global_rank);
    void acknowledge_taken();

    EventLoop& loop_;
    std::size_t unopened_;
    std::function<void(protocol::InputTaken)> acknowledge_;
    std::map<int, Reader> readers_;
    std::deque<Block> blocks_;
    std::size_t first_block_ = 0;
};

} // namespace yasmin::agent
