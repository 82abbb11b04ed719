// What the ranks of its own host ask of a server.
#include <fcntl.h>

#include "base/process.hpp"
#include "base/unix_socket.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/profile/page_recorder.hpp"
#include "runtime/server/server.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/transport/back_ends.hpp"

namespace yasmin::runtime {
namespace {

std::uint64_t tag_of(const LocalRank& rank, Source source) {
    return reinterpret_cast<std::uintptr_t>(&rank) | source;
}

bool is_call(Control::Kind kind) {
    using enum Control::Kind;
    return kind == share || kind == describe || kind == join || kind == attach || kind == detach;
}

} // namespace

void Server::admit() {
    Fd line(checked(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "cannot accept a rank"));
    const ucred caller = peer_of(line.get());
    if (caller.uid != geteuid()) return;
    LocalRank& rank = ranks_.emplace_back(LocalRank{std::move(line), caller.pid});
    poller_.add(rank.line.get(), tag_of(rank, kRankLine));
    ++present_;
    if (control_block().ended) shutdown(rank.line.get(), SHUT_WR);
}

void Server::hear(LocalRank& rank) {
    if (!rank.line) return;
    Control request, answer;
    std::vector<Fd> files;
    if (receive_with_fds(rank.line.get(), &request, sizeof request, files) != sizeof request)
        return drop(rank, false);
    Fd result;
    try {
        result = obey(rank, request, files);
    } catch (const Error& error) {
        if (!is_call(request.kind)) throw;
        answer.number = errno ? errno : EIO;
        print_diagnostic(error.what());
    }
    if (!is_call(request.kind)) return;
    const int sent[] = {result.get()};
    send_with_fds(rank.line.get(), {reinterpret_cast<const char*>(&answer), sizeof answer},
                  std::span(sent, result ? 1 : 0));
}

Fd Server::obey(LocalRank& rank, const Control& request, std::vector<Fd>& files) {
    switch (request.kind) {
        case Control::Kind::hello:
            rank.rank = static_cast<int>(request.number);
            rank.local = request.size;
            if (++admitted_ == seat_.local_ranks) poller_.remove(Fd(std::move(listener_)).get());
            break;
        case Control::Kind::share: return share(rank, request);
        case Control::Kind::describe:
            endpoint_ = open_endpoint(seat_.ranks + seat_.host);
            return file_of_record(endpoint_->address());
        case Control::Kind::join: join(record_in_file<AddressTable>(files.at(0))); break;
        case Control::Kind::watch_pages:
            rank.view = open_view(static_cast<PageBackEnd>(request.number), std::move(files.at(0)));
            poller_.add(rank.view->descriptor(), tag_of(rank, kRankFaults));
            break;
        case Control::Kind::attach:
            memory_.value().attach(rank, record_in_file<SegmentPlan>(files.at(0)), std::move(files.at(1)));
            break;
        case Control::Kind::detach: memory_.value().detach(rank, request.place.segment); break;
        case Control::Kind::review_lock: memory_.value().review_lock(rank, request.place); break;
        case Control::Kind::end_job: end_job(record_in_file<AbortReason>(files.at(0)), true); break;
        case Control::Kind::leave: drop(rank, true); break;
    }
    return {};
}

Fd Server::share(const LocalRank& rank, const Control& request) {
    const auto entry = files_.try_emplace(request.place.segment, SharedFile{{}, request.number}).first;
    SharedFile& shared = entry->second;
    if (!shared.file) shared.file = make_memory_file("yasmin", request.size);
    if (request.place.segment == kProfileId) {
        auto& recorder = profile::page_recorder;
        if (!recorder)
            recorder = std::make_unique<profile::PageRecorder>(shared.file, seat_.local_ranks, seat_.ranks);
        recorder->admit(rank.local, rank.process);
    }
    if (--shared.takers_left == 0) return std::move(files_.extract(entry).mapped().file);
    return duplicate(shared.file.get());
}

void Server::join(AddressTable address_table) {
    address_table_ = std::move(address_table);
    agree_on_back_end(endpoint_, address_table_);
    endpoint_->join(address_table_, *this);
    poller_.add(endpoint_->descriptor(), kNetwork);
    memory_.emplace(*endpoint_, address_table_, seat_.host, control_block(),
                    *reinterpret_cast<ParkingLot*>(parking_lot_.data()));

    // It was started by one rank, but works for all.
    const cpu_set_t processors = control_block().processors();
    sched_setaffinity(0, sizeof processors, &processors);
    has_spare_processor_ = control_block().processor_count() > seat_.local_ranks;
    if (!has_spare_processor_) preemption_helper_.emplace();

    // The servers form a ring, so that each is missed by another if it vanishes.
    endpoint_->send(address_table_.server_of((seat_.host + 1) % seat_.hosts), {.kind = kGreeting});
}

AbortReason Server::death_of(const LocalRank& rank) const {
    AbortReason abort_reason = AbortReason::because(
        fmt::format("rank {} on {} has died or exited early; ending the job", rank.rank, own_host_name()),
        true);
    abort_reason.lost_host = seat_.host;
    return abort_reason;
}

void Server::drop(LocalRank& rank, bool in_good_order) {
    if (!in_good_order && rank.rank >= 0) end_job(death_of(rank), true);
    if (rank.view) {
        memory_.value().detach_all(rank);
        poller_.remove(rank.view->descriptor());
        rank.view.reset();
    }
    if (present_ == 1 && memory_) memory_->tell_statistics(); // while the launcher still listens
    poller_.remove(rank.line.get());
    rank.line.reset();
    --present_;
}

} // namespace yasmin::runtime
