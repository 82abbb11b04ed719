// pmix-server: runs the PMIx library for one job on one host. See protocol.hpp.
//
// The library is slow to start, changes its process's environment, allows one server per process and
// fails with high descriptor numbers. In a process of its own, none of that reaches the agent.

#include <fcntl.h>
#include <ftw.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "base/signals.hpp"
#include "pmi/pmix/channel.hpp"
#include "pmi/pmix/handoff.hpp"
#include "pmi/pmix/info.hpp"
#include "pmi/pmix/upcalls.hpp"

namespace yasmin::pmi::pmix {
namespace {

/// Holds the clients' session files, and goes with them.
class PrivateFolder {
public:
    PrivateFolder() {
        for (const char* parent : {static_cast<const char*>(std::getenv("TMPDIR")), "/tmp"}) {
            if (!parent || *parent != '/') continue;
            path_ = fmt::format("{}/yasmin-pmix-XXXXXX", parent);
            if (::mkdtemp(path_.data())) return;
        }
        fail_errno("cannot create a folder in /tmp");
    }
    PrivateFolder(const PrivateFolder&) = delete;
    ~PrivateFolder() {
        const auto remove = [](const char* path, const struct stat*, int, FTW*) {
            return std::remove(path), 0;
        };
        ::nftw(path_.c_str(), remove, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    }

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

class Server {
public:
    Server(const std::string& job, int host, Fd channel)
        : namespaces_(job, host, folder_.path()),
          channel_(
              loop_, std::move(channel), [this](Message& message) { take(message); },
              [this] { loop_.stop(); }) {
        pmix_server_module_t module = install(upcalls());
        InfoList settings;
        settings.text(PMIX_SERVER_NSPACE, kServerName).rank(PMIX_SERVER_RANK, 0);
        settings.text(PMIX_SERVER_TMPDIR, folder_.path()).text(PMIX_SYSTEM_TMPDIR, folder_.path());
        const auto list = settings.finish();
        require(PMIx_server_init(&module, list.data(), list.size()), "cannot start the PMIx library");
    }
    Server(const Server&) = delete;
    ~Server() { PMIx_server_finalize(); }

    void run() { loop_.run(); }

private:
    Upcalls upcalls() {
        Upcalls calls{&namespaces_};
        calls.ask = [this](const Request& request, const OnAnswer& done) {
            loop_.post([=, this] {
                channel_.ask([&](int request_id) { return Asked{request_id, request}; }, done);
            });
        };
        calls.joined = [this](RankId rank) { loop_.post([=, this] { channel_.send(Joined{rank}); }); };
        calls.finalized = [this](RankId rank, const OnAnswer& done) {
            loop_.post([=, this] {
                channel_.ask([&](int request_id) { return Finalized{request_id, rank}; }, done);
            });
        };
        return calls;
    }

    void take(const Message& message) {
        if (const auto* map = std::get_if<WorldMap>(&message)) {
            namespaces_.add(*map);
            return channel_.send(Registered{});
        }
        const auto& asked = std::get<Asked>(message);
        serve_fetch(std::get<Fetch>(asked.request),
                    [this, request_id = asked.request_id](const Answer& answer) {
                        loop_.post([=, this] { channel_.send(Answered{request_id, answer}); });
                    });
    }

    EventLoop loop_;
    PrivateFolder folder_;
    Namespaces namespaces_;
    Channel channel_;
};

/// Frees a standard stream, on which the library might print.
Fd move_away(int stream) {
    Fd moved = duplicate(stream);
    ::dup2(STDERR_FILENO, stream);
    return moved;
}

void serve(int argc, char** argv) {
    if (argc != 3) fail("this program is for yrun to start");
    block_sent_signals(); // it must outlive the job's ranks, to remove their files
    ::prctl(PR_SET_NAME, kServerName);
    ::setenv("PMIX_MCA_gds", "hash", 1);
    // The library spends most of its start on a survey of the hardware, which no client is shown.
    ::setenv("HWLOC_COMPONENTS", "no_os,stop", 1);
    ::setenv("HWLOC_PLUGINS_PATH", "/nonexistent", 1);
    const Fd handoff = move_away(STDOUT_FILENO);
    use_handoff_socket(handoff.get());
    Server(argv[1], std::atoi(argv[2]), move_away(STDIN_FILENO)).run();
}

} // namespace
} // namespace yasmin::pmi::pmix

int main(int argc, char** argv) {
    try {
        yasmin::pmi::pmix::serve(argc, argv);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
