// hub_knocker UID: succeeds if that user's hub answers this one.

#include "base/unix_socket.hpp"
#include "base/wire.hpp"
#include "launcher/warm/hub_protocol.hpp"

int main(int argc, char** argv) try {
    using namespace yasmin;
    const Fd hub = argc == 2 ? connect_local(warm::hub_name(std::stoi(argv[1]))) : Fd();
    if (!hub) return 2;
    return send_frame(hub.get(), wire::encode(warm::Request{})) && read_frame(hub.get()) ? 0 : 1;
} catch (const std::exception&) {
    return 2;
}
