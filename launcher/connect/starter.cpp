#include "launcher/connect/starter.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/connect/greeting.hpp"

namespace yasmin::connect {
namespace {

constexpr off_t kMostComplaints = 1 << 20;

/// A file that cannot grow takes a starter's standard error: nobody has to drain it.
Fd make_complaints_file() {
    Fd file(checked(::memfd_create("stderr", MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot create a buffer"));
    checked(::ftruncate(file.get(), kMostComplaints), "cannot size a buffer");
    checked(::fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW), "cannot seal a buffer");
    return file;
}

class Starter : public Carrier {
public:
    Starter(std::vector<std::string> argv, int stream, Explain explain, bool on_terminal,
            std::shared_ptr<Stragglers> stragglers)
        : name_(argv[0]), explain_(explain), on_terminal_(on_terminal), stragglers_(std::move(stragglers)) {
        if (on_terminal)
            argv.insert(argv.begin(), {"/bin/sh", "-c", R"(trap '' INT QUIT TSTP; exec "$@")", "sh"});
        process_ = Process({.argv = std::move(argv),
                            .in = stream,
                            .out = stream,
                            .err = complaints_.get(),
                            .own_session = !on_terminal});
    }

    ~Starter() override {
        if (stragglers_) stragglers_->keep(std::move(process_));
        if (!on_terminal_) return;
        process_.signal(SIGTERM); // at a password prompt, it has the terminal's echo to restore
        await_exit();
    }

    std::string last_words() override {
        await_exit();
        std::string text(std::max<off_t>(::lseek(complaints_.get(), 0, SEEK_CUR), 0), '\0');
        text.resize(std::max<ssize_t>(::pread(complaints_.get(), text.data(), text.size(), 0), 0));
        std::string words = explain_(after_greeting(text));
        if (words.empty() && status_.value_or(0) != 0)
            return fmt::format("{} ended with status {}", name_, *status_);
        return words;
    }

private:
    /// A starter may close the stream a moment before it says why.
    void await_exit() {
        for (int tries = 0; !status_ && tries < 200; ++tries) {
            status_ = process_.try_wait();
            if (!status_) ::usleep(1000);
        }
    }

    std::string name_;
    Explain explain_;
    bool on_terminal_;
    std::shared_ptr<Stragglers> stragglers_;
    Fd complaints_ = make_complaints_file();
    Process process_;
    std::optional<int> status_;
};

class StarterRoute : public Route {
public:
    StarterRoute(StarterCommand starter, StarterHabits habits)
        : starter_(std::move(starter)),
          busy_(std::move(habits.busy)),
          stragglers_(habits.must_end_by_itself ? std::make_shared<Stragglers>() : nullptr) {}

    Link open(const Destination& destination, const Errand& errand, Cancellation&) override {
        std::vector<std::string> argv = starter_(destination, errand.command);
        log::info("{}: starting the agent through {}", destination.host, argv[0]);
        Link link = run_starter(std::move(argv), last_line, false, stragglers_);
        try {
            errand.meet(link, Clock::now() + kLoginLimit);
        } catch (const Ended& ended) {
            if (!busy_.empty() && contains(ended.what(), busy_)) throw Dropped(ended.what());
            throw;
        }
        return link;
    }

private:
    StarterCommand starter_;
    std::string busy_;
    std::shared_ptr<Stragglers> stragglers_;
};

} // namespace

Link run_starter(std::vector<std::string> argv, Explain explain, bool on_terminal,
                 std::shared_ptr<Stragglers> stragglers) {
    auto [near, far] = make_socket_pair();
    set_nonblocking(near.get());
    try {
        return {std::move(near), std::make_unique<Starter>(std::move(argv), far.get(), explain, on_terminal,
                                                           std::move(stragglers))};
    } catch (const Error& error) {
        throw NoStarter(error.what());
    }
}

std::unique_ptr<Route> make_starter_route(StarterCommand starter, StarterHabits habits) {
    return std::make_unique<StarterRoute>(std::move(starter), std::move(habits));
}

std::vector<std::string> rsh_command(const Destination& destination, const std::string& command) {
    if (destination.port != 0)
        fail("rsh cannot use port {}; take it off the host, or use ssh", destination.port);
    if (destination.user.empty()) return {"rsh", destination.host, command};
    return {"rsh", "-l", destination.user, destination.host, command};
}

} // namespace yasmin::connect
