#include "launcher/profile/report_receiver.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/profile_report.hpp"
#include "base/unix_socket.hpp"

namespace yasmin::profile {
namespace {

constexpr std::size_t kLargestReport = 256 << 20;

} // namespace

ReportReceiver::ReportReceiver(EventLoop& loop, std::string socket_name,
                               std::function<void(std::string)> received)
    : loop_(loop),
      socket_name_(std::move(socket_name)),
      received_(std::move(received)),
      listener_(listen_local(socket_name_)),
      listener_watch_(loop, listener_.get(), [this](bool, bool) { accept(); }) {}

std::string ReportReceiver::variable() const {
    return fmt::format("YASMIN_PROFILE={}{}", ProfileReport::kSocketMark, socket_name_);
}

bool ReportReceiver::busy() {
    accept();
    return !clients_.empty();
}

void ReportReceiver::accept() {
    Fd socket = accept_owner(listener_);
    if (!socket) return;
    const auto client = clients_.insert(clients_.end(), {std::move(socket)});
    client->watch = FdWatch(loop_, client->socket.get(), [this, client](bool, bool) { read_from(client); });
}

void ReportReceiver::read_from(std::list<Client>::iterator client) {
    char piece[64 << 10];
    const ssize_t size = ::read(client->socket.get(), piece, sizeof piece);
    if (size < 0 && errno == EAGAIN) return;
    if (size > 0 && client->bytes.size() < kLargestReport) return void(client->bytes.append(piece, size));
    std::string bytes = std::move(client->bytes);
    clients_.erase(client);
    received_(std::move(bytes));
}

} // namespace yasmin::profile
