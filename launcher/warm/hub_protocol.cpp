#include "launcher/warm/hub_protocol.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/process.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "base/wire.hpp"

namespace yasmin::warm {

Host listing_of(const BootedHost& host) {
    try {
        return wire::decode<Host>(host.listing);
    } catch (const Error&) {
        return {
            .name = host.name, .slots = host.slots, .counted = true, .user = host.user, .port = host.port};
    }
}

void carry(FrameChannel& link, const Carried& carried) {
    link.send_with([&](std::string& out) { wire::Writer{out}(carried); });
}

Carried decode_carried(std::string_view frame) { return wire::decode<Carried>(frame); }

std::string key_of(const connect::Destination& destination) {
    return fmt::format("{}@{}:{}", destination.user, lowercase(destination.host), destination.port);
}

std::string hub_name(uid_t user) { return fmt::format("yasmin-hub-{}", user); }

std::string build_stamp(const std::string& yrun) {
    struct stat file {};
    checked(::stat(yrun.c_str(), &file), yrun);
    return fmt::format("{} {} {}.{}", YASMIN_VERSION, file.st_size, file.st_mtim.tv_sec,
                       file.st_mtim.tv_nsec);
}

Fd connect_to_hub() { return connect_to_own(hub_name(::geteuid())); }

std::optional<Roster> ask_hub(const Request& request, std::chrono::seconds limit) {
    const Fd hub = connect_to_hub();
    if (!hub) return std::nullopt;
    set_patience(hub.get(), SO_RCVTIMEO, limit);
    if (!send_frame(hub.get(), wire::encode(request))) return std::nullopt;
    const std::optional<std::string> answer = read_frame(hub.get());
    if (!answer) return std::nullopt;
    return wire::decode<Roster>(*answer);
}

// The hub closes its standard error when it listens, or says there why it cannot.
void start_hub(const std::string& yrun, bool wait) {
    Command command{.argv = {yrun, std::string(kHubFlag)}, .own_session = true};
    Pipe complaints = make_pipe();
    if (wait) command.err = complaints.write.get();
    Process(command).release();
    complaints.write.reset();
    char text[1024];
    const ssize_t size = TEMP_FAILURE_RETRY(::read(complaints.read.get(), text, sizeof text));
    if (size > 0) fail("{}", trimmed({text, static_cast<std::size_t>(size)}));
}

} // namespace yasmin::warm
