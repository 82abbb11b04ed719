#pragma once

#include <memory>
#include <optional>
#include <string>

#include "launcher/connect/exiting_starters.hpp"
#include "plugins/manager.hpp"

namespace yasmin::connect {

/// One run of a starter that carries no stream, such as srun, and what it prints. The connections to the
/// agents that it started share it.
class StarterProcess {
public:
    /// `step` is null for a starter that serves one host. Throws an Error if it cannot be run.
    StarterProcess(Command command, const StepStarter* step, std::shared_ptr<ExitingStarters> exiting);
    ~StarterProcess();

    int output() const { return output_.get(); }

    /// Takes in what it has printed. Returns whether that is all.
    bool drain();

    bool has_ended();

    /// Why agents ended or never ran, if it has said so yet.
    std::string error_message() const;

    /// The error message, for which this waits a moment, or whatever else explains its end. May be empty.
    std::string last_error();

    /// From here on it is left to end by itself.
    void all_connected() { all_connected_ = true; }

private:
    void await_error_message();

    std::string name_;
    const StepStarter* step_;
    std::shared_ptr<ExitingStarters> exiting_;
    Process process_;
    Fd output_;
    std::string printed_;
    std::optional<int> status_;
    bool all_connected_ = false;
};

} // namespace yasmin::connect
