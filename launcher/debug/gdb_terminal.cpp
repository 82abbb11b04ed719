#include "launcher/debug/gdb_terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/framing.hpp"
#include "base/signals.hpp"
#include "launcher/debug/job_socket.hpp"
#include "launcher/debug/messages.hpp"

namespace yasmin::debug {
namespace {

/// Every key goes to gdb, Ctrl-C too. Output stays as it is, since yrun may print to the same terminal.
class RawKeys {
public:
    RawKeys() {
        checked(::tcgetattr(STDIN_FILENO, &earlier_), "gdb's terminal");
        termios raw = earlier_;
        ::cfmakeraw(&raw);
        raw.c_oflag = earlier_.c_oflag;
        ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    RawKeys(const RawKeys&) = delete;
    ~RawKeys() { ::tcsetattr(STDIN_FILENO, TCSANOW, &earlier_); }

private:
    termios earlier_{};
};

Fd open_signals() {
    const sigset_t watched = signal_set({SIGWINCH, SIGTERM, SIGHUP, SIGINT});
    ::sigprocmask(SIG_BLOCK, &watched, nullptr);
    return Fd(checked(::signalfd(-1, &watched, SFD_CLOEXEC), "signalfd"));
}

} // namespace

void run_gdb_terminal(const std::string& job, int global_rank) {
    const Fd signals = open_signals(), socket = connect_to_job(job);
    if (!socket) return;
    const RawKeys raw;
    const auto send = [&](const Message& message) { send_frame(socket.get(), encode(message)); };
    const auto send_size = [&] {
        winsize size{};
        ::ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
        send(Resize{global_rank, size.ws_row, size.ws_col});
    };
    send(AttachTerminal{global_rank});
    send_size();
    pollfd events[] = {{socket.get(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}, {signals.get(), POLLIN, 0}};
    while (TEMP_FAILURE_RETRY(::poll(events, std::size(events), -1)) > 0) {
        if (events[0].revents) {
            const std::optional<std::string> frame = read_frame(socket.get());
            if (!frame || !write_all(STDOUT_FILENO, std::get<Text>(decode(*frame)).bytes)) return;
        }
        if (events[1].revents) {
            char keys[4096];
            const ssize_t count = ::read(STDIN_FILENO, keys, sizeof keys);
            if (count <= 0) return;
            send(Text{global_rank, std::string(keys, count)});
        }
        if (events[2].revents) {
            signalfd_siginfo signal{};
            if (!read_exactly(signals.get(), &signal, sizeof signal) || signal.ssi_signo != SIGWINCH) return;
            send_size();
        }
    }
}

} // namespace yasmin::debug
