#include "launcher/profile/report_inlet.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/profile_report.hpp"
#include "base/unix_socket.hpp"

namespace yasmin::profile {
namespace {

constexpr std::size_t kLargestReport = 256 << 20;

} // namespace

ReportInlet::ReportInlet(EventLoop& loop, std::string socket_name, std::function<void(std::string)> received)
    : loop_(loop),
      socket_name_(std::move(socket_name)),
      received_(std::move(received)),
      listener_(listen_local(socket_name_)),
      listener_watch_(loop, listener_.get(), [this](bool, bool) { accept(); }) {}

std::string ReportInlet::variable() const {
    return fmt::format("YASMIN_PROFILE={}{}", ProfileReport::kSocketMark, socket_name_);
}

void ReportInlet::accept() {
    Fd line = accept_owner(listener_);
    if (!line) return;
    const auto caller = callers_.insert(callers_.end(), {std::move(line)});
    caller->watch = FdWatch(loop_, caller->line.get(), [this, caller](bool, bool) { hear(caller); });
}

void ReportInlet::hear(std::list<Caller>::iterator caller) {
    char piece[64 << 10];
    const ssize_t size = ::read(caller->line.get(), piece, sizeof piece);
    if (size < 0 && errno == EAGAIN) return;
    if (size > 0 && caller->bytes.size() < kLargestReport) return void(caller->bytes.append(piece, size));
    std::string bytes = std::move(caller->bytes);
    callers_.erase(caller);
    received_(std::move(bytes));
}

} // namespace yasmin::profile
