// Lets many runs of ssh go at once, and ask the user one at a time. Each has a pseudo-terminal of its own,
// which is joined to the real one when it prints something. To find out by a try in BatchMode whether ssh
// has questions would earn a penalty from sshd.
#pragma once

#include <termios.h>

#include <mutex>
#include <optional>

#include "launcher/connect/cancellation.hpp"

namespace yasmin::connect {

/// Blocks while some login has the terminal.
void wait_for_terminal();

/// One host's questions. From the first until its destruction, no other host has the terminal.
class Prompts {
public:
    Prompts();
    Prompts(const Prompts&) = delete;
    ~Prompts();

    /// Makes the pseudo-terminal for a new run of ssh, and returns its master. Empty if this process has no
    /// terminal.
    Fd renew();

    /// Passes on questions and answers until ssh's `stream` has something to read. Throws if nothing has
    /// happened by `deadline`. `cancellation` interrupts a question, and `overdue` any other wait.
    /// False if the terminal took so long to get that sshd may have hung up: ssh must start again.
    bool serve(int stream, Deadline deadline, const Cancellation& cancellation, const Cancellation& overdue);

private:
    void show_question();
    void pass_key();
    void take_keys(bool on);

    Fd terminal_;
    Pipe pseudo_;
    std::unique_lock<std::mutex> turn_;
    std::optional<termios> users_mode_; ///< Set while an answer is being typed.
};

} // namespace yasmin::connect
