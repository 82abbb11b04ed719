#include "launcher/connect/ssh/identities.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sodium.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"

namespace yasmin::connect {
namespace {

using namespace std::string_view_literals;

/// In ssh's wire format, a string follows its length in four bytes.
bool has_string(std::string_view bytes, std::string_view text) {
    return contains(bytes, std::string(3, '\0') + static_cast<char>(text.size()) + std::string(text));
}

bool has_usable_type(std::string_view keys, const Login& login) {
    return std::any_of(login.user_key_types.begin(), login.user_key_types.end(),
                       [&](const std::string& type) { return has_string(keys, key_type_of(type)); });
}

/// Reads only the start of the file, which names the cipher and the type, and holds no secret.
bool is_usable_key(const std::string& file, const Login& login) {
    constexpr std::string_view kOpenSshHeading = "-----BEGIN OPENSSH PRIVATE KEY-----";
    constexpr std::size_t kEncodedStart = 96;
    std::string text(160, '\0');
    const Fd key(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    text.resize(std::max<ssize_t>(::read(key.get(), text.data(), text.size()), 0));
    if (!text.starts_with(kOpenSshHeading))
        return contains(text, "PRIVATE KEY") && !contains(text, "ENCRYPTED");

    text.erase(0, kOpenSshHeading.size());
    std::erase_if(text, [](char c) { return kBlanks.find(c) != kBlanks.npos; });
    text.resize(kEncodedStart);
    std::string start(kEncodedStart / 4 * 3, '\0');
    return ::sodium_base642bin(reinterpret_cast<unsigned char*>(start.data()), start.size(), text.data(),
                               text.size(), nullptr, nullptr, nullptr, sodium_base64_VARIANT_ORIGINAL) == 0 &&
           has_string(start, "none") && has_usable_type(start, login);
}

std::string ask_for_keys(const std::string& socket, Cancellation& cancellation) {
    constexpr std::string_view kRequestIdentities = "\0\0\0\1\x0b"sv;
    constexpr std::uint32_t kLongestAnswer = 256 << 10; // as in ssh
    const Fd agent = connect_to_agent(socket);
    if (!agent) return {};
    const Cancellation::SocketGuard guard(cancellation, agent.get());
    std::uint32_t size = 0;
    ::send(agent.get(), kRequestIdentities.data(), kRequestIdentities.size(), MSG_NOSIGNAL);
    if (!read_exactly(agent.get(), &size, sizeof size) || ntohl(size) > kLongestAnswer) return {};
    std::string answer(ntohl(size), '\0');
    return read_exactly(agent.get(), answer.data(), answer.size()) ? answer : "";
}

} // namespace

std::vector<std::string> usable_key_files(const Login& login) {
    std::vector<std::string> usable;
    for (const std::string& file : login.identity_files) {
        struct stat status;
        if (::stat(file.c_str(), &status) < 0) continue;
        if (::access((file + "-cert.pub").c_str(), F_OK) == 0) {
            throw NeedsSystemSsh(fmt::format("{} has a certificate, which needs the system's ssh", file));
        }
        const bool is_private = status.st_uid != ::getuid() || (status.st_mode & 077) == 0;
        if (is_private && S_ISREG(status.st_mode) && is_usable_key(file, login)) usable.push_back(file);
    }
    return usable;
}

Fd connect_to_agent(const std::string& socket) {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (socket.copy(address.sun_path, sizeof address.sun_path - 1) == 0) return {};
    Fd agent(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot create a socket"));
    if (::connect(agent.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) < 0) return {};
    return agent;
}

const std::string& AgentKeys::of(const std::string& socket, Cancellation& cancellation) {
    const std::scoped_lock lock(mutex_);
    if (!lists_.contains(socket)) lists_.emplace(socket, ask_for_keys(socket, cancellation));
    return lists_[socket];
}

bool AgentKeys::has_usable_key(const Login& login, Cancellation& cancellation) {
    return has_usable_type(of(login.agent_socket, cancellation), login);
}

} // namespace yasmin::connect
