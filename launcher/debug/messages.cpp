#include "launcher/debug/messages.hpp"

#include "base/wire.hpp"

namespace yasmin::debug {

std::string encode(const Message& message) { return wire::encode(message); }

Message decode(std::string_view bytes) { return wire::decode<Message>(bytes); }

} // namespace yasmin::debug
