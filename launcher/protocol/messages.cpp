#include "launcher/protocol/messages.hpp"

#include "base/wire.hpp"

namespace yasmin::protocol {

void encode(const Down& message, std::string& out) { wire::Writer{out}(message); }

void encode(const Up& message, std::string& out) { wire::Writer{out}(message); }

Down decode_down(std::string_view frame) { return wire::decode<Down>(frame); }

Up decode_up(std::string_view frame) { return wire::decode<Up>(frame); }

} // namespace yasmin::protocol
