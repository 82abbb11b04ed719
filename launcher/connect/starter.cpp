#include "launcher/connect/starter.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/connect/greeting.hpp"

namespace yasmin::connect {
namespace {

constexpr off_t kMaxErrorOutput = 1 << 20;

/// A file that cannot grow takes a starter's standard error: nobody has to drain it.
Fd make_error_file() {
    Fd file(checked(::memfd_create("stderr", MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot create a buffer"));
    checked(::ftruncate(file.get(), kMaxErrorOutput), "cannot size a buffer");
    checked(::fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW), "cannot seal a buffer");
    return file;
}

class Starter : public Session {
public:
    Starter(std::vector<std::string> argv, int stream, Explain explain, StarterTerminal terminal,
            std::shared_ptr<ExitingStarters> exiting)
        : name_(argv[0]),
          explain_(explain),
          terminal_(std::move(terminal.master)),
          exiting_(std::move(exiting)) {
        char path[64] = "";
        if (terminal_) ::ptsname_r(terminal_.get(), path, sizeof path);
        process_ = Process({.argv = std::move(argv),
                            .in = stream,
                            .out = stream,
                            .err = error_output_.get(),
                            .own_session = true,
                            .terminal = path,
                            .blocks_hangup = terminal_ && terminal.spares_children});
    }

    ~Starter() override {
        if (exiting_) exiting_->keep(std::move(process_));
    }

    std::string last_error() override {
        await_exit();
        std::string text(std::max<off_t>(::lseek(error_output_.get(), 0, SEEK_CUR), 0), '\0');
        text.resize(std::max<ssize_t>(::pread(error_output_.get(), text.data(), text.size(), 0), 0));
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
    Fd terminal_;
    std::shared_ptr<ExitingStarters> exiting_;
    Fd error_output_ = make_error_file();
    Process process_;
    std::optional<int> status_;
};

class StarterShell : public RemoteShell {
public:
    StarterShell(StarterCommand starter, StarterTraits traits)
        : starter_(std::move(starter)),
          busy_(std::move(traits.busy)),
          exiting_(traits.must_end_by_itself ? std::make_shared<ExitingStarters>() : nullptr) {}

    Connection open(const Destination& destination, const RemoteCommand& remote, Cancellation&) override {
        std::vector<std::string> argv = starter_(destination, remote.command);
        log::info("{}: starting the agent through {}", destination.host, argv[0]);
        Connection connection = run_starter(std::move(argv), last_line, {}, exiting_);
        try {
            remote.await_agent(connection, Clock::now() + kLoginLimit);
        } catch (const LoginEnded& ended) {
            if (!busy_.empty() && contains(ended.what(), busy_)) throw ConnectionDropped(ended.what());
            throw;
        }
        return connection;
    }

private:
    StarterCommand starter_;
    std::string busy_;
    std::shared_ptr<ExitingStarters> exiting_;
};

} // namespace

Connection run_starter(std::vector<std::string> argv, Explain explain, StarterTerminal terminal,
                       std::shared_ptr<ExitingStarters> exiting) {
    auto [near, far] = make_socket_pair();
    set_nonblocking(near.get());
    try {
        return {std::move(near), std::make_unique<Starter>(std::move(argv), far.get(), explain,
                                                           std::move(terminal), std::move(exiting))};
    } catch (const Error& error) {
        throw NoStarter(error.what());
    }
}

std::unique_ptr<RemoteShell> make_starter_shell(StarterCommand starter, StarterTraits traits) {
    return std::make_unique<StarterShell>(std::move(starter), std::move(traits));
}

std::vector<std::string> rsh_command(const Destination& destination, const std::string& command) {
    if (destination.port != 0)
        fail("rsh cannot use port {}; take it off the host, or use ssh", destination.port);
    if (destination.user.empty()) return {"rsh", destination.host, command};
    return {"rsh", "-l", destination.user, destination.host, command};
}

} // namespace yasmin::connect
