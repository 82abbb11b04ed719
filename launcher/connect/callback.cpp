#include "launcher/connect/callback.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"

namespace yasmin::connect {
namespace {

constexpr const char* kVariable = "YASMIN_CALL_BACK";
constexpr std::size_t kAgentIdentitySize = 320; // room for any host name and a version

std::string resolved(std::string_view field) {
    if (!field.starts_with('@')) return std::string(field);
    const std::string_view value = variable(std::string(field.substr(1)));
    if (value.empty()) fail("the resource manager did not set {}", field.substr(1));
    return std::string(value);
}

Fd connect_to(const CallbackAddress& call) {
    constexpr std::chrono::seconds kForEachAddress{15};
    const Addresses found = look_up(call.address, call.port);
    if (found.error) fail("{} cannot look up {}: {}", call.name, call.address, ::gai_strerror(found.error));
    for (const addrinfo* address = found.first.get(); address; address = address->ai_next) {
        Fd socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        set_timeout(socket.get(), SO_SNDTIMEO, kForEachAddress);
        if (socket && ::connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0) {
            set_timeout(socket.get(), SO_SNDTIMEO, {});
            return socket;
        }
    }
    if (errno == EINPROGRESS) errno = ETIMEDOUT;
    fail_errno(
        fmt::format("{} cannot connect to port {} of {}; if a firewall is in the way, set YASMIN_PORTS, run "
                    "yrun on one of the job's hosts or use --via ssh",
                    call.name, call.port, call.address));
}

std::string context_for(std::string_view port) { return fmt::format("callback to port {}", port); }

bool authenticate(int stream, const CallbackAddress& parent) {
    const std::string identity = fmt::format("{:<{}}", parent.name + " " YASMIN_VERSION, kAgentIdentitySize);
    Handshake handshake(Handshake::Role::responder, {parent.secret, context_for(parent.port), identity});
    while (!handshake.authenticated()) {
        std::string input(handshake.wanted(), '\0');
        if (!read_exactly(stream, input.data(), input.size()) || !handshake.step(input) ||
            !write_all(stream, handshake.take_output()))
            return false;
    }
    return true;
}

} // namespace

Handshake handshake_with_agent(std::string_view secret, int port) {
    return {Handshake::Role::initiator, {secret, context_for(std::to_string(port)), "", kAgentIdentitySize}};
}

std::string CallbackAddress::as_variable() const {
    return fmt::format("{}={},{},{},{}", kVariable, address, port, name, secret);
}

Fd connect_to_parent() {
    const std::vector<std::string_view> fields = split(variable(kVariable), ",");
    if (fields.size() != 4) return {};
    const CallbackAddress call{resolved(fields[0]), resolved(fields[1]), resolved(fields[2]),
                               resolved(fields[3])};
    Fd stream = connect_to(call);
    set_no_delay(stream.get());
    if (!authenticate(stream.get(), call)) {
        fail("{} got no answer from yrun on port {} of {}", call.name, call.port, call.address);
    }
    return stream;
}

} // namespace yasmin::connect
