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
class GdbTerminals {
public:
    /// Throws an Error if yrun has no terminal. `fail` is for what goes wrong later.
    GdbTerminals(EventLoop& loop, std::string job, const std::vector<int>& ranks,
                 std::function<void(const std::string&)> fail);
    ~GdbTerminals() { close(); }

    /// The process in a pane has connected.
    void attach(int global_rank, std::shared_ptr<FrameChannel> channel);
    void show(const Text& text);
    /// Closes everything after the last gdb's.
    void detach(int global_rank);
    /// Gives the terminal back.
    void close();

    /// Whether tmux has the terminal, so that nothing else should be printed there.
    bool cover_terminal() const { return in_tmux_ && frontend_.pid() != 0; }

private:
    struct Pane {
        std::shared_ptr<FrameChannel> channel;
        std::string unshown;
    };

    void open();
    void check_frontend();

    std::string job_;
    std::function<void(const std::string&)> fail_;
    std::map<int, Pane> panes_;
    Fd terminal_;
    Process frontend_; ///< The process on yrun's own terminal, or tmux.
    Timer checker_;
    bool in_tmux_;
};

} // namespace yasmin::debug
