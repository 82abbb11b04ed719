#include "launcher/connect/callback.hpp"

#include <sodium.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/error.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"

namespace yasmin::connect {
namespace {

constexpr const char* kVariable = "YASMIN_CALL_BACK";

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
        set_patience(socket.get(), SO_SNDTIMEO, kForEachAddress);
        if (socket && ::connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0) {
            set_patience(socket.get(), SO_SNDTIMEO, {});
            return socket;
        }
    }
    if (errno == EINPROGRESS) errno = ETIMEDOUT;
    fail_errno(
        fmt::format("{} cannot connect to port {} of {}; if a firewall is in the way, set YASMIN_PORTS, run "
                    "yrun on one of the job's hosts or use --via ssh",
                    call.name, call.port, call.address));
}

const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

/// The agent's part of the exchange.
bool prove(int stream, const CallbackAddress& told) {
    Call call{told.port, std::string(kTokenSize, 0), random_token(), told.name};
    std::string answer(kTokenSize, 0);
    return read_exactly(stream, call.parents_nonce.data(), kTokenSize) &&
           write_all(stream, fmt::format("{} {} {} {}\n", call.agents_proof(told.secret), call.agents_nonce,
                                         call.name, YASMIN_VERSION)) &&
           read_exactly(stream, answer.data(), kTokenSize) &&
           same_proof(answer, call.parents_proof(told.secret));
}

} // namespace

std::string Call::proof_by(std::string_view side, std::string_view secret) const {
    const std::string text = fmt::format("{} {} {} {} {}", side, port, parents_nonce, agents_nonce, name);
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, bytes_of(secret), secret.size());
    crypto_auth_hmacsha256_update(&state, bytes_of(text), text.size());
    std::array<unsigned char, kTokenSize / 2> proof;
    crypto_auth_hmacsha256_final(&state, proof.data());
    return in_hex(proof);
}

bool same_proof(std::string_view offered, std::string_view expected) {
    return offered.size() == expected.size() &&
           sodium_memcmp(offered.data(), expected.data(), expected.size()) == 0;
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
    send_promptly(stream.get());
    if (!prove(stream.get(), call)) {
        fail("{} got no answer from yrun on port {} of {}", call.name, call.port, call.address);
    }
    return stream;
}

} // namespace yasmin::connect
