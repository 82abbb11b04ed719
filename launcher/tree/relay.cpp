#include "launcher/tree/relay.hpp"

namespace yasmin::tree {

using namespace protocol;

Relay::Relay(Assign assignment, Branch::Connections& connections, SendUp send_up)
    : branch_(std::move(assignment.config), connections, *this),
      send_up_(std::move(send_up)),
      credit_(assignment.credit) {
    assignment.members.at(0).method = LaunchMethod::kLocal;
    branch_.add(std::move(assignment.members));
}

void Relay::from_above(const Down& message) {
    if (const auto* credit = std::get_if<Credit>(&message)) {
        credit_ += credit->bytes;
        forward_queued();
    } else if (!std::holds_alternative<Heartbeat>(message)) {
        ended_ |= std::holds_alternative<End>(message);
        branch_.send(message);
    }
}

void Relay::from_below(const Up& message) {
    if (std::holds_alternative<Idle>(message)) {
        owes_idle_ = true;
        forward_queued();
    } else if (const auto* output = std::get_if<Output>(&message)) {
        queue_.emplace_back(*output);
        forward_queued();
    } else {
        send_up_(message);
    }
}

void Relay::forward_queued() {
    for (; credit_ > 0 && !queue_.empty(); queue_.pop_front()) {
        const Output output = queue_.front().get();
        credit_ -= output.cost();
        send_up_(output);
    }
    branch_.pause_output(!queue_.empty());
    if (queue_.empty() && std::exchange(owes_idle_, false) && branch_.idle()) send_up_(Idle{});
}

} // namespace yasmin::tree
