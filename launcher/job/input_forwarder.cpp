#include "launcher/job/input_forwarder.hpp"

namespace yasmin::job {
namespace {

constexpr int kWindow = 8; // blocks

} // namespace

InputForwarder::InputForwarder(const AttemptContext& context, AgentTree& tree, int host)
    : reader_(context.loop, [context, &tree, host](std::string block) {
          if (context.spec.stdin_is_terminal && block.ends_with('\n')) context.console.line_was_typed();
          tree.send(protocol::Input{host, std::move(block)});
      }) {
    reader_.allow(kWindow);
}

void InputForwarder::acknowledge(const protocol::InputTaken& taken) {
    if (!taken.closed) reader_.allow(taken.blocks);
}

} // namespace yasmin::job
