#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "base/framing.hpp"
#include "base/process.hpp"
#include "launcher/debug/messages.hpp"

namespace yasmin::debug {

/// The user's side of --gdb: yrun's own terminal for one rank, and for several a tmux with a pane for each
/// and one for the job's output. They open once every gdb has spoken.
class Seats {
public:
    /// Throws an Error if yrun has no terminal. `fail` is for what goes wrong later.
    Seats(EventLoop& loop, std::string job, const std::vector<int>& ranks,
          std::function<void(const std::string&)> fail);
    ~Seats() { close(); }

    /// A seat's process has called.
    void take(int serial, std::shared_ptr<FrameChannel> line);
    void show(const Text& text);
    /// Closes everything after the last gdb's.
    void leave(int serial);
    /// Gives the terminal back.
    void close();

    /// Whether tmux has the terminal, so that nothing else should be printed there.
    bool cover_terminal() const { return in_tmux_ && front_.pid() != 0; }

private:
    struct Seat {
        std::shared_ptr<FrameChannel> line;
        std::string unshown;
    };

    void open();
    void check_front();

    std::string job_;
    std::function<void(const std::string&)> fail_;
    std::map<int, Seat> seats_;
    Fd terminal_;
    Process front_; ///< The one seat, or tmux.
    Timer checker_;
    bool in_tmux_;
};

} // namespace yasmin::debug
