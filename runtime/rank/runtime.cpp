#include "runtime/rank/runtime.hpp"

#include <pthread.h>

#include "base/process.hpp"
#include "base/standard_streams.hpp"
#include "base/wire.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/ipc/wait_monitor.hpp"
#include "runtime/rank/failures.hpp"
#include "runtime/rank/handles.hpp"
#include "runtime/rank/profiling.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/log.hpp"
#include "runtime/transport/back_ends.hpp"

namespace yasmin::runtime {
namespace {

std::mutex lifecycle;
bool has_finished = false;
Runtime* forked = nullptr;
thread_local bool finalizing = false;
Profiling* profiling = nullptr; // never destroyed, since a rank may finish at exit

/// What a rank tells the others in a job of several hosts.
struct RankAddresses {
    std::string own;
    AddressTable::Host host; // this and the next from a host's first rank only
    std::string server;

    void fields(auto& visit) { visit(own, host, server); }
};

} // namespace

// Registered as the library loads, so that it runs after the program's own exit handlers and
// destructors, which may still use shared memory.
const int Runtime::exit_hook =
    (pthread_atfork(nullptr, nullptr, forget_in_child), on_exit(finish_at_exit, nullptr));

Runtime::Runtime(std::unique_ptr<Exchange> exchange, Job job, Rendezvous rendezvous)
    : services(std::move(job), std::move(rendezvous)),
      posts(services),
      locks(services),
      groups(services),
      segments(services, groups),
      rma(services),
      exchange_(std::move(exchange)) {
    services.server.on_abort([this](int status) { exchange_->leave_early(status); });
    if (services.job.hosts > 1) connect_hosts();
    const bool profiled = Profiling::agree(groups.create_world());
    world_handle = open_handle<sci_group_p>(groups.world());
    services.waiter.count_processors();
    if (profiled) profiling = new Profiling(services, *exchange_, groups.world());
    start_watching_waits(services);
    YASMIN_LOG(info, "started, in a job of {} ranks on {} hosts", services.job.size(), services.job.hosts);
}

void Runtime::connect_hosts() {
    const Job& job = services.job;
    const bool is_first_on_host = job.local_rank() == 0;
    std::unique_ptr<Endpoint> endpoint = open_endpoint(job.rank);
    RankAddresses mine{endpoint->address()};
    if (is_first_on_host) {
        mine.host = {own_host_name(), describe_host()};
        mine.server = record_in_file<std::string>(services.server.call(msg::OpenEndpoint{}));
    }

    AddressTable address_table{job.secret, std::vector<AddressTable::Host>(job.hosts),
                               std::vector<AddressTable::Entry>(job.size() + job.hosts)};
    const std::vector<std::string> all = exchange_->all_gather(wire::encode(mine));
    for (int rank = 0; rank < job.size(); ++rank) {
        auto addresses = wire::decode<RankAddresses>(all[rank]);
        const Job::Location location = job.locations[rank];
        address_table.nodes[rank] = {location.host, std::move(addresses.own)};
        if (location.local != 0) continue;
        address_table.hosts[location.host] = std::move(addresses.host);
        address_table.nodes[address_table.server_of(location.host)] = {location.host,
                                                                       std::move(addresses.server)};
    }
    agree_on_back_end(endpoint, address_table);
    on_exit_before_libfabric(finish_at_exit);
    if (is_first_on_host) services.server.call(msg::Join{}, {file_of_record(address_table).get()});
    services.messaging = std::make_unique<Messaging>(std::move(endpoint), std::move(address_table), job,
                                                     services.server, services.waiter);
}

Runtime& Runtime::start(FunctionRef<std::unique_ptr<Exchange>()> open_exchange) {
    refuse_in_posted_function();
    const NoCancellation no_cancellation;
    const std::scoped_lock guard(lifecycle);
    if (forked) refuse_call();
    if (has_finished) misuse(SCI_ERR_STATE, "this rank has finalised, and cannot start again; finalise last");
    if (running) {
        ++running->starts_;
        return *running;
    }
    // Few programs check the result of their first call, and none could go on.
    try {
        const StandardStreamsGuard streams;
        settings();
        std::unique_ptr<Exchange> exchange = open_exchange();
        set_diagnostic_prefix(fmt::format("rank {} on {}", exchange->rank(), own_host_name()));
        start_log();
        Rendezvous rendezvous;
        Job job = survey_job(*exchange, rendezvous);
        running = new Runtime(std::move(exchange), std::move(job), std::move(rendezvous));
    } catch (const std::exception& error) {
        die(error.what());
    }
    return *running;
}

Runtime* Runtime::if_forked() { return forked; }
bool Runtime::is_finalizing() { return finalizing; }

void Runtime::refuse_call(const char* first, const char* last) {
    if (forked)
        misuse(SCI_ERR_STATE, "called in a forked child, which is not a rank; use a thread, or more ranks");
    if (has_finished) misuse(SCI_ERR_STATE, "called after {0}; call {0} last", last);
    if (sci_returning_errors) misuse(SCI_ERR_STATE, "called before {}; make a yasmin::Session first", first);
    misuse(SCI_ERR_STATE, "called before {0}; call {0} first", first);
}

void Runtime::flush() {
    rma.complete();
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (services.server.control_block().write_epoch.is_past(published_notices_)) publish_writes();
}

/// Has every other host acquire this one's lazy writes.
void Runtime::publish_writes() {
    const Job& job = services.job;
    const WriteEpoch::Value epoch = services.server.control_block().write_epoch.load();
    Messaging::Request request(*services.messaging);
    for (Host host = 0; host < job.hosts; ++host) {
        if (host != job.host()) request.send(host, msg::Ping{}, {}, Delivery::synchronising);
    }
    services.waiter.until([&] { return request.replies() == job.hosts - 1; });
    if (!epoch.unreleased) published_notices_ = epoch.notices;
}

bool Runtime::await_signal(void* condition, void* mutex, Time deadline) {
    refuse_in_posted_function();
    rma.complete();
    return locks.await_signal(condition, mutex, deadline);
}

void Runtime::barrier(Group& group) {
    Heap::return_all();
    rma.complete();
    if (group.id() == kWorldId) {
        world_barrier(Signature::exactly(Signature::Call::barrier));
    } else {
        group.barrier();
    }
}

/// Tells whether any rank had posted calls.
bool Runtime::world_barrier(Signature signature) {
    const bool has_posts =
        groups.world().barrier(signature.with_posts(posts.flush_for_barrier())).has_posts();
    if (has_posts) await_posts();
    return has_posts;
}

/// The last wave also makes all that the functions have written visible.
void Runtime::await_posts() {
    posts.start_generation();
    PostTermination termination;
    PostCounts wave;
    do {
        wave = posts.count();
        Heap::return_all();
        rma.complete();
        groups.world().all_reduce(&wave.of, &wave.of, wave.of.size(), reducer_for<std::uint64_t>(SCI_SUM));
    } while (!termination.is_over_after(wave));
    posts.forget_counts();
}

void Runtime::abort(int status) {
    const NoCancellation no_cancellation;
    std::fflush(nullptr);
    services.server.report({.status = status});
    // This rank goes first, so that a launcher names it. With status 0 nobody is to blame, and a launcher
    // must not see it leave while others still run.
    if ((status & 0xff) != 0) {
        exchange_->leave_early(status);
        _exit(status);
    }
    while (true) pause();
}

/// Until all ranks have come, this one's server and network thread go on serving its memory.
void Runtime::finalize() {
    refuse_in_posted_function();
    Heap::return_all();
    rma.complete();
    finalizing = true;
    groups.leave_subgroups();
    const Signature last = Signature::exactly(Signature::Call::finalize, services.job.rank);
    if (world_barrier(last)) groups.world().barrier(last); // others may still need this host in the last wave
    posts.stop();
    Heap::check_all();
    has_finished = true;
    YASMIN_LOG(info, "finished");
    if (profiling) profiling->finish();
}

void Runtime::finish() {
    refuse_in_posted_function();
    const NoCancellation no_cancellation;
    const std::scoped_lock guard(lifecycle);
    Runtime& self = get();
    if (--self.starts_ > 0) return;
    self.finalize();
    stop_watching_waits();
    running = nullptr;
    handle_table.clear();
    self.segments.drop_all();
    self.groups.drop_all();
    self.services.messaging.reset();
    self.services.server.leave();
    self.exchange_->finish();
    delete &self;
}

void Runtime::finish_at_exit(int status, void*) {
    if (!running || has_finished) return;
    const NoCancellation no_cancellation;
    if ((status & 0xff) != 0 && !running->lets_others_finish_) return running->exchange_->leave_early(status);
    std::fflush(nullptr); // the wait may be long
    try {
        // Other threads may still be running, so nothing that they might use is taken down.
        running->finalize();
        if (running->services.messaging) running->services.messaging->network().close();
        running->services.server.leave();
        running->exchange_->finish();
    } catch (const std::exception&) {
        abort_for_exception("exit");
    }
}

void Runtime::forget_in_child() {
    if (!running) return;
    if (profiling) profiling->forget();
    forked = std::exchange(running, nullptr);
    forked->services.server.forget();
    handle_table.clear();
    has_finished = true;
}

} // namespace yasmin::runtime
