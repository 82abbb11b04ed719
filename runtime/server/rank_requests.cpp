// What the ranks of its own host ask of a server.
#include <unistd.h>

#include "base/unix_socket.hpp"
#include "runtime/ipc/local_packet.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/profile/page_recorder.hpp"
#include "runtime/server/server.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/transport/back_ends.hpp"

namespace yasmin::runtime {

void Server::admit(Fd socket) {
    const ucred peer = peer_of(socket.get());
    if (peer.uid != geteuid()) return;
    Client& client = clients_.emplace_back(Client{std::move(socket), peer.pid});
    watch(client, client.socket.get(), kRequests);
    ++present_;
    if (control_block().ended) shutdown(client.socket.get(), SHUT_WR);
}

void Server::watch(Client& client, int descriptor, Source source) {
    poller_.add(descriptor, reinterpret_cast<std::uintptr_t>(&client) | source);
}

void Server::read_request(Client& client) {
    if (!client.socket) return;
    LocalPacket packet;
    Attachments with;
    if (!packet.receive(client.socket, with.files)) {
        if (client.rank >= 0) monitor_.note_death(client.rank);
        return drop(client);
    }
    with.payload = packet.payload();
    const auto answer = [&](const auto& call) {
        msg::CallResult result;
        Fd file;
        try {
            file = serve(client, call, with);
        } catch (const Error& error) {
            result.error = errno ? errno : EIO;
            print_diagnostic(error.what());
        }
        const int sent[] = {file.get()};
        LocalPacket::send(client.socket, message_of(result), {}, std::span(sent, file ? 1 : 0));
    };
    using namespace msg;
    if (packet.message.kind == BarrierEntered::kKind) return; // waking the server was its purpose
    if (!dispatch<LockChanged, LocksUsed, Prefetch, Hello, WatchPages, Blocked, Abort, Leave>(
            packet.message, [&](const auto& request) { serve(client, request, with); }) &&
        !dispatch<ShareFile, OpenEndpoint, Join, Attach, Detach>(packet.message, answer)) {
        fail("rank {} sent a request of no known kind", client.rank);
    }
}

void Server::serve(Client& client, const msg::Hello& hello, Attachments& with) {
    client.rank = static_cast<int>(hello.rank);
    client.local = hello.local_rank;
    if (!with.files.empty()) {
        listener_ = std::move(with.files[0]);
        poller_.add(listener_.get(), kListener);
    }
    if (++greeted_ == config_.local_ranks) poller_.remove(Fd(std::move(listener_)).get());
}

Fd Server::serve(Client& client, const msg::ShareFile& request, Attachments&) {
    const auto entry = files_.try_emplace(request.name, SharedFile{{}, request.ranks}).first;
    SharedFile& shared = entry->second;
    if (!shared.file) shared.file = make_memory_file("yasmin", request.size);
    if (request.name == kProfileId) {
        auto& recorder = profile::page_recorder;
        if (!recorder)
            recorder =
                std::make_unique<profile::PageRecorder>(shared.file, config_.local_ranks, config_.ranks);
        recorder->admit(client.local, client.process);
    }
    if (--shared.takers_left == 0) return std::move(files_.extract(entry).mapped().file);
    return duplicate(shared.file.get());
}

Fd Server::serve(Client&, const msg::OpenEndpoint&, Attachments&) {
    endpoint_ = open_endpoint(config_.ranks + config_.host);
    return file_of_record(endpoint_->address());
}

Fd Server::serve(Client&, const msg::Join&, Attachments& with) {
    addresses_ = record_in_file<AddressTable>(with.files.at(0));
    agree_on_back_end(endpoint_, addresses_);
    endpoint_->join(addresses_, *this);
    poller_.add(endpoint_->descriptor(), kNetwork);
    memory_.emplace(*endpoint_, addresses_, config_.host, control_block());
    monitor_.join(*endpoint_, addresses_);
    deadlocks_.join(*endpoint_, addresses_);

    // It was started by one rank, but works for all.
    const cpu_set_t processors = control_block().processors();
    sched_setaffinity(0, sizeof processors, &processors);
    has_spare_processor_ = control_block().processor_count() > config_.local_ranks;
    if (!has_spare_processor_) preemption_helper_.emplace();
    return {};
}

void Server::serve(Client& client, const msg::WatchPages& request, Attachments& with) {
    const auto back_end = static_cast<PageBackEnd>(request.back_end);
    YASMIN_LOG(info, "rank {} uses {}", client.rank,
               back_end == PageBackEnd::mprotect ? "mprotect" : "userfaultfd");
    client.view = open_view(back_end, std::move(with.files.at(0)));
    watch(client, client.view->descriptor(), kFaults);
    memory_.value().admit(client.local, client.process);
}

Fd Server::serve(Client& client, const msg::Attach&, Attachments& with) {
    memory_.value().attach(client.local, *client.view, record_in_file<SegmentPlan>(with.files.at(0)),
                           std::move(with.files.at(1)));
    return {};
}

Fd Server::serve(Client& client, const msg::Detach& request, Attachments&) {
    memory_.value().detach(client.local, request.segment, request.retires);
    return {};
}

void Server::serve(Client& client, const msg::LockChanged& request, Attachments&) {
    memory_.value().take(client.local, request);
}

void Server::serve(Client&, const msg::LocksUsed&, Attachments& with) {
    memory_.value().take_used_locks(with.payload);
}

void Server::serve(Client&, const msg::Prefetch& hint, Attachments&) { memory_.value().take(hint); }

void Server::serve(Client& client, const msg::Blocked&, Attachments& with) {
    deadlocks_.take_report(client.local, with.payload, with.files);
}

void Server::serve(Client&, const msg::Abort&, Attachments& with) {
    monitor_.abort(take<AbortReason>(with.payload));
}

void Server::serve(Client& client, const msg::Leave&, Attachments&) { drop(client); }

void Server::drop(Client& client) {
    YASMIN_LOG(info, "rank {} has gone", client.rank);
    // Its segments stay. Other hosts go on until they hear of a death, and must not lose a write meanwhile.
    if (client.view) poller_.remove(client.view->descriptor());
    if (present_ == 1 && memory_) memory_->print_statistics(); // while the launcher still listens
    poller_.remove(client.socket.get());
    client.socket.reset();
    --present_;
}

} // namespace yasmin::runtime
