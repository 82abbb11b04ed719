// mux_query UID: succeeds if that user's multiplexer answers this one.

#include "base/unix_socket.hpp"
#include "base/wire.hpp"
#include "launcher/persistent/mux_protocol.hpp"

int main(int argc, char** argv) try {
    using namespace yasmin;
    const Fd mux = argc == 2 ? connect_local(persistent::mux_socket_name(std::stoi(argv[1]))) : Fd();
    if (!mux) return 2;
    return send_frame(mux.get(), wire::encode(persistent::Request{})) && read_frame(mux.get()) ? 0 : 1;
} catch (const std::exception&) {
    return 2;
}
