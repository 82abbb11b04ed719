#pragma once

#include <memory>
#include <optional>
#include <string>

#include "launcher/connect/stragglers.hpp"
#include "plugins/manager.hpp"

namespace yasmin::connect {

/// One run of a starter that carries no stream, such as srun, and what it prints. The links to the agents
/// that it started share it.
class StarterRun {
public:
    /// `step` is null for a starter that serves one host. Throws an Error if it cannot be run.
    StarterRun(Command command, const StepStarter* step, std::shared_ptr<Stragglers> stragglers);
    ~StarterRun();

    int output() const { return output_.get(); }

    /// Takes in what it has printed. Returns whether that is all.
    bool drain();

    bool has_ended();

    /// Why agents ended or never ran, if it has said so yet.
    std::string complaint() const;

    /// The complaint, for which this waits a moment, or whatever else explains its end. May be empty.
    std::string last_words();

    /// From here on it is left to end by itself.
    void all_have_called() { all_have_called_ = true; }

private:
    void await_complaint();

    std::string name_;
    const StepStarter* step_;
    std::shared_ptr<Stragglers> stragglers_;
    Process process_;
    Fd output_;
    std::string printed_;
    std::optional<int> status_;
    bool all_have_called_ = false;
};

} // namespace yasmin::connect
