// A rank starts as a placeholder that waits for gdb and then becomes the program. It therefore stays its
// agent's child, with the streams, binding and exit status of any other rank.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "launcher/debug/messages.hpp"

namespace yasmin::debug {

constexpr std::string_view kAwaitGdbFlag = "--await-gdb";

/// `words` are the program's path and then its argv. Returns only by throwing.
void become_once_traced(char** words);

/// One gdb, on a pseudo-terminal of its own. Destruction hangs up on it, and its rank runs on.
class GdbSession {
public:
    /// `send` gets Text, and at last one HangUp. Somebody else must reap the process.
    GdbSession(EventLoop& loop, const Target& rank, const std::string& directory,
               std::vector<std::string> environment, std::function<void(const Message&)> send);

    void type(std::string_view keys);
    void resize(int rows, int columns);

private:
    void pump();

    Target rank_;
    std::function<void(const Message&)> send_;
    Fd script_, terminal_;
    FdWatch watch_;
    std::string untyped_, first_output_;
};

} // namespace yasmin::debug
