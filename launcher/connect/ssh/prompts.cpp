#include "launcher/connect/ssh/prompts.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/signals.hpp"
#include "launcher/connect/remote_shell.hpp"

namespace yasmin::connect {
namespace {

/// A process has one terminal, however many connectors it has.
std::mutex terminal_mutex;

} // namespace

bool is_asking_user() { return !std::unique_lock(terminal_mutex, std::try_to_lock); }

void wait_for_terminal() { const std::scoped_lock lock(terminal_mutex); }

Prompts::Prompts() : turn_(terminal_mutex, std::defer_lock) {}

Prompts::~Prompts() {
    if (users_mode_) write_all(terminal_.get(), "\n");
    take_keys(false);
}

Fd Prompts::renew() {
    terminal_.reset(::open("/dev/tty", O_RDWR | O_CLOEXEC));
    if (terminal_) pseudo_ = make_terminal();
    return pseudo_.read ? duplicate(pseudo_.read.get()) : Fd();
}

bool Prompts::serve(int stream, Deadline deadline, const Cancellation& cancellation,
                    const Cancellation& overdue) {
    for (;;) {
        pollfd fds[] = {
            {pseudo_.read.get(), POLLIN}, {stream, POLLIN}, {users_mode_ ? terminal_.get() : -1, POLLIN}};
        if (!(users_mode_ ? cancellation.wait(fds, kNever) : overdue.wait(fds, deadline)))
            fail_without_agent();
        if (fds[0].revents) {
            const Deadline asked = Clock::now();
            if (!turn_) turn_.lock();
            if (Clock::now() - asked > kLoginLimit / 2) return false;
            cancellation.sleep({});
            show_question();
        } else if (fds[1].revents) {
            return true;
        } else {
            pass_key();
        }
        deadline = Clock::now() + kLoginLimit;
    }
}

/// The pseudo-terminal edits the line and echoes it, unless ssh has turned that off.
void Prompts::show_question() {
    char block[4096];
    const std::string_view text(block,
                                checked(::read(pseudo_.read.get(), block, sizeof block), "ssh's question"));
    take_keys(!text.ends_with('\n'));
    write_all(terminal_.get(), text);
}

/// One at a time: what follows the answer is for the ranks.
void Prompts::pass_key() {
    char key = 0;
    if (::read(terminal_.get(), &key, 1) != 1) fail("ssh has a question, and the terminal cannot be read");
    if (key == '\n') take_keys(false);
    write_all(pseudo_.read.get(), {&key, 1});
}

void Prompts::take_keys(bool on) {
    if (on == users_mode_.has_value()) return;
    if (!on) {
        ::tcsetattr(terminal_.get(), TCSANOW, &*users_mode_);
        return users_mode_.reset();
    }
    // In the background, the job stops here as it would for any program that asks.
    const sigset_t stop = signal_set({SIGTTOU});
    set_kernels_mask(SIG_UNBLOCK, &stop, nullptr);
    const int drained = ::tcdrain(terminal_.get());
    set_kernels_mask(SIG_BLOCK, &stop, nullptr);
    termios mode{};
    if (drained < 0 || ::tcgetattr(terminal_.get(), &mode) < 0)
        fail_errno("ssh has a question for the terminal");
    users_mode_ = mode;
    mode.c_lflag &= ~(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    ::tcsetattr(terminal_.get(), TCSAFLUSH, &mode); // as in ssh, what was typed ahead is no answer
}

} // namespace yasmin::connect
