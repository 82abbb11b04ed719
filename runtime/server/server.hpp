#pragma once

#include <list>

#include "runtime/server/deadlock_monitor.hpp"
#include "runtime/server/memory_service.hpp"
#include "runtime/server/preemption_helper.hpp"
#include "runtime/support/poller.hpp"

namespace yasmin::runtime {

/// The event loop of the one process per host that hands its ranks their shared memory files, serves the
/// segments that span hosts, and ends the ranks when the job has lost a member. It lives as long as they do.
class Server final : private Receiver {
public:
    struct Config {
        std::uint32_t ranks = 0, host = 0, hosts = 0, local_ranks = 0;
    };

    /// The host's first rank sends the socket on which the others connect.
    Server(const Config& config, Fd first_rank);
    void run();

private:
    struct Client {
        Fd socket;
        int process = 0;
        int rank = -1; // until its hello
        LocalRank local = 0;
        std::unique_ptr<View> view;
    };
    /// What a request brings along.
    struct Attachments {
        Bytes payload;
        std::vector<Fd> files;
    };
    struct SharedFile {
        Fd file;
        std::size_t takers_left = 0;
    };
    /// What a descriptor in the poller is. A client's two are tagged with its address plus this.
    enum Source : std::uint64_t { kListener, kClock, kNetwork, kRequests, kFaults, kSourceMask = 7 };

    // server.cpp: the loop.
    bool handle(std::span<const epoll_event> events);
    bool may_poll() const;
    void receive(Node from, const Message& message, Bytes payload) override;
    void lost(Node node, std::string_view reason) override { monitor_.note_lost(node, reason); }
    Time look_for_deadlock();
    void tick();
    void end_ranks();

    // rank_requests.cpp: what local ranks ask for. Those that return a file are calls.
    void admit(Fd socket);
    void watch(Client& client, int descriptor, Source source);
    void read_request(Client& client);
    void serve(Client& client, const msg::Hello& hello, Attachments& with);
    Fd serve(Client& client, const msg::ShareFile& request, Attachments& with);
    Fd serve(Client& client, const msg::OpenEndpoint& request, Attachments& with);
    Fd serve(Client& client, const msg::Join& request, Attachments& with);
    void serve(Client& client, const msg::WatchPages& request, Attachments& with);
    Fd serve(Client& client, const msg::Attach& request, Attachments& with);
    Fd serve(Client& client, const msg::Detach& request, Attachments& with);
    void serve(Client& client, const msg::LockChanged& request, Attachments& with);
    void serve(Client& client, const msg::LocksUsed& request, Attachments& with);
    void serve(Client& client, const msg::Prefetch& hint, Attachments& with);
    void serve(Client& client, const msg::Blocked& request, Attachments& with);
    void serve(Client& client, const msg::Abort& request, Attachments& with);
    void serve(Client& client, const msg::Leave& request, Attachments& with);
    void drop(Client& client);

    Mapping create_control_block();
    ControlBlock& control_block() const { return *reinterpret_cast<ControlBlock*>(control_block_.data()); }

    const Config config_;
    Fd listener_, clock_;
    Poller poller_;
    std::list<Client> clients_;
    std::size_t greeted_ = 0, present_ = 0;
    std::map<Id, SharedFile> files_;
    Mapping control_block_;
    bool has_spare_processor_ = false;
    std::optional<PreemptionHelper> preemption_helper_; // if it has none

    AddressTable addresses_;
    std::unique_ptr<Endpoint> endpoint_;
    JobMonitor monitor_;
    DeadlockMonitor deadlocks_;
    std::optional<MemoryService> memory_; // in a job of several hosts
};

} // namespace yasmin::runtime
