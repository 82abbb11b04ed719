#pragma once

#include "launcher/job/agent_tree.hpp"
#include "launcher/job/input_reader.hpp"

namespace yasmin::job {

/// Sends yrun's standard input to the ranks that read it, a window of blocks ahead of the slowest.
class InputForwarder {
public:
    /// `host` is that of the readers, or protocol::kEveryHost.
    InputForwarder(const AttemptContext& context, AgentTree& tree, int host);

    void acknowledge(const protocol::InputTaken& taken);

private:
    InputReader reader_;
};

} // namespace yasmin::job
