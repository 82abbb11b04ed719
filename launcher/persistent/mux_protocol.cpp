#include "launcher/persistent/mux_protocol.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/process.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "base/wire.hpp"

namespace yasmin::persistent {

Host listing_of(const BootedHost& host) {
    try {
        return wire::decode<Host>(host.listing);
    } catch (const Error&) {
        return {
            .name = host.name, .slots = host.slots, .counted = true, .user = host.user, .port = host.port};
    }
}

void send_message(FrameChannel& channel, const MuxMessage& message) {
    channel.send_with([&](std::string& out) { wire::Writer{out}(message); });
}

MuxMessage decode_mux_message(std::string_view frame) { return wire::decode<MuxMessage>(frame); }

std::string key_of(const connect::Destination& destination) {
    return fmt::format("{}@{}:{}", destination.user, lowercase(destination.host), destination.port);
}

// Every version must use this very name, or it could neither replace nor halt an older multiplexer.
std::string mux_socket_name(uid_t user) { return fmt::format("yasmin-hub-{}", user); }

std::string build_stamp(const std::string& yrun) {
    struct stat file {};
    checked(::stat(yrun.c_str(), &file), yrun);
    return fmt::format("{} {} {}.{}", YASMIN_VERSION, file.st_size, file.st_mtim.tv_sec,
                       file.st_mtim.tv_nsec);
}

Fd connect_to_mux() { return connect_to_own(mux_socket_name(::geteuid())); }

std::optional<MuxState> query_mux(const Request& request, std::chrono::seconds limit) {
    const Fd mux = connect_to_mux();
    if (!mux) return std::nullopt;
    set_timeout(mux.get(), SO_RCVTIMEO, limit);
    if (!send_frame(mux.get(), wire::encode(request))) return std::nullopt;
    const std::optional<std::string> answer = read_frame(mux.get());
    if (!answer) return std::nullopt;
    return wire::decode<MuxState>(*answer);
}

// The multiplexer closes its standard error when it listens, or says there why it cannot.
void start_mux(const std::string& yrun, bool wait) {
    Command command{.argv = {yrun, std::string(kMuxFlag)}, .own_session = true};
    Pipe errors = make_pipe();
    if (wait) command.err = errors.write.get();
    Process(command).release();
    errors.write.reset();
    char text[1024];
    const ssize_t size = TEMP_FAILURE_RETRY(::read(errors.read.get(), text, sizeof text));
    if (size > 0) fail("{}", trimmed({text, static_cast<std::size_t>(size)}));
}

} // namespace yasmin::persistent
