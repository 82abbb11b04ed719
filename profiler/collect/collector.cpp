#include "profiler/collect/collector.hpp"

#include <unistd.h>

#include <thread>

#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "base/wire.hpp"
#include "profiler/report/report.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/machine.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::profile {
namespace {

using namespace std::chrono_literals;
using runtime::Message;

constexpr Duration kDrainInterval = 50ms;
constexpr Duration kFirstReport = 250ms, kMaxReportInterval = 60s;
constexpr int kGrowth = 16;
constexpr int kPausePerCpuTime = 200; // interim reports take at most this part of the time
// A host that is silent for so long is left out. After a successful job it is only slow.
constexpr Duration kTimeout = 5s, kTimeoutAfterSuccess = 30s;
// Up to this many hosts send all that they keep, and more send less each.
constexpr double kHostsInFull = 4;

/// From the first host.
struct RecordRequest {
    static constexpr std::uint8_t kKind = 0;
    Outcome outcome{}; // as it is known there
};
/// Payload: a piece of an encoded Profile.
struct RecordPiece {
    static constexpr std::uint8_t kKind = 1;
    Outcome outcome{};
    std::underlying_type_t<Outcome> continued = false; // by the next message
};

enum Source : std::uint64_t { kRankSocket, kNetwork };

bool is_socket(const std::string& destination) { return destination.starts_with(ProfileReport::kSocketMark); }

void deliver(const ProfileReport& report, const std::string& destination) {
    if (is_socket(destination)) {
        const Fd launcher = connect_to_own(destination.substr(1));
        if (launcher) write_all(launcher.get(), wire::encode(report));
        return;
    }
    report.save(destination);
    if (!report.is_final) return;
    const std::string announcement = report.announcement(destination);
    for (const std::string_view line : split(announcement, "\n"))
        write_all(STDERR_FILENO, fmt::format("yasmin: {}\n", line));
}

} // namespace

Collector::Collector(ProfilerConfig config, const Fd& trace_buffer, Fd rank_socket)
    : config_(std::move(config)), reader_(config_, trace_buffer), rank_socket_(std::move(rank_socket)) {
    if (config_.host == 0 && !is_socket(config_.destination)) ProfileReport::prepare(config_.destination);
    ProfilerAddress address;
    if (config_.hosts > 1) {
        endpoint_ = std::make_unique<runtime::transport::tcp::TcpEndpoint>(config_.host);
        address = {{own_host_name(), runtime::describe_host()}, endpoint_->address()};
    }
    send_with_fds(rank_socket_.get(), "!", std::array{runtime::file_of_record(address).get()});
    poller_.add(rank_socket_.get(), kRankSocket);
}

void Collector::run() {
    if (endpoint_) {
        char byte = 0;
        std::vector<Fd> files;
        receive_with_fds(rank_socket_.get(), &byte, 1, files);
        if (files.empty()) return; // the job has not started
        address_table_ = runtime::record_in_file<runtime::AddressTable>(files[0]);
        endpoint_->join(address_table_, *this);
        poller_.add(endpoint_->descriptor(), kNetwork);
    }
    config_.host == 0 ? run_root() : run_leaf();
    if (!endpoint_) return;
    endpoint_->close();
    for (const Time deadline = Clock::now() + kTimeout; !endpoint_->closed() && Clock::now() < deadline;)
        if (!endpoint_->poll()) runtime::await_readable(endpoint_->descriptor(), deadline);
}

void Collector::wait(Time deadline) {
    if (endpoint_) endpoint_->flush();
    for (const epoll_event& event : poller_.wait(std::min(deadline, Clock::now() + kDrainInterval)))
        event.data.u64 == kRankSocket ? read_rank_socket() : void(endpoint_->poll());
    reader_.drain();
    if (outcome_ == Outcome::running && reader_.job_is_ending()) outcome_ = Outcome::ended_early;
}

void Collector::read_rank_socket() {
    char byte = 0;
    const bool finished = recv(rank_socket_.get(), &byte, 1, 0) == 1;
    poller_.remove(rank_socket_.get());
    if (outcome_ == Outcome::running) outcome_ = finished ? Outcome::finished : Outcome::ended_early;
    // The host's other ranks are still leaving the last barrier.
    const Time deadline = Clock::now() + kTimeout;
    while (finished && !reader_.all_have_finished() && !reader_.job_is_ending() && Clock::now() < deadline)
        std::this_thread::sleep_for(200us);
}

void Collector::receive(runtime::Node from, const Message& message, runtime::Bytes payload) {
    const bool is_request = message.kind == RecordRequest::kKind;
    const Outcome outcome = is_request ? runtime::body_of<RecordRequest>(message).outcome
                                       : runtime::body_of<RecordPiece>(message).outcome;
    if (outcome_ == Outcome::running && outcome == Outcome::ended_early) outcome_ = outcome;
    if (is_request) return void(is_requested_ = true);
    arriving_[from].append(reinterpret_cast<const char*>(payload.data()), payload.size());
    if (runtime::body_of<RecordPiece>(message).continued) return;
    records_[from] = std::move(arriving_.extract(from).mapped());
    if (outcome != Outcome::running) done_.insert(from);
    if (outcome != Outcome::running || outcome_ == Outcome::running) awaited_.erase(from);
}

void Collector::lost(runtime::Node node, std::string_view) {
    done_.insert(node);
    awaited_.erase(node);
}

void Collector::run_leaf() {
    while (outcome_ == Outcome::running) {
        if (std::exchange(is_requested_, false)) send_record();
        wait(runtime::kNever);
    }
    send_record();
}

void Collector::send_record() {
    if (done_.contains(0)) return;
    Profile profile = reader_.snapshot(outcome_);
    profile.trim(kHostsInFull / config_.hosts);
    const std::string record = encode(profile);
    for (runtime::Bytes rest = std::as_bytes(std::span(record)); !rest.empty();) {
        const runtime::Bytes piece = rest.first(std::min(rest.size(), runtime::kMaxPayload));
        rest = rest.subspan(piece.size());
        endpoint_->send(0, runtime::message_of(RecordPiece{outcome_, !rest.empty()}), piece);
    }
    endpoint_->flush();
}

void Collector::run_root() {
    for (Duration pause = kFirstReport; outcome_ == Outcome::running;) {
        for (const Time due = Clock::now() + pause; outcome_ == Outcome::running && Clock::now() < due;)
            wait(due);
        if (outcome_ == Outcome::running) gather(kTimeout);
        if (outcome_ != Outcome::running) break;
        const std::clock_t before = std::clock();
        try {
            report();
        } catch (const Error&) { // the last report will say so, if the disk is still full
        }
        const Duration cpu_time = Duration(1s) * (std::clock() - before) / CLOCKS_PER_SEC;
        pause = std::max(std::min(kGrowth * pause, kMaxReportInterval), kPausePerCpuTime * cpu_time);
    }
    gather(outcome_ == Outcome::finished ? kTimeoutAfterSuccess : kTimeout);
    report();
}

/// Gives up on interim records if the job ends meanwhile.
void Collector::gather(Duration timeout) {
    const Outcome requested_with = outcome_;
    for (Host host = 1; host < config_.hosts; ++host) {
        if (done_.contains(host)) continue;
        awaited_.insert(host);
        if (outcome_ != Outcome::finished) // then each sends its last record without a request
            endpoint_->send(host, runtime::message_of(RecordRequest{outcome_}));
    }
    const Time deadline = Clock::now() + timeout;
    while (!awaited_.empty() && outcome_ == requested_with && Clock::now() < deadline) wait(deadline);
}

void Collector::report() {
    Profile profile = reader_.snapshot(outcome_);
    profile.trim(kHostsInFull / config_.hosts);
    for (const auto& [host, record] : records_) profile.merge(decode(record));
    profile.trim(kHostsInFull);
    if (is_socket(config_.destination)) profile.reason.clear(); // such a launcher knows better, and says so
    deliver(make_report(profile), config_.destination);
}

} // namespace yasmin::profile
