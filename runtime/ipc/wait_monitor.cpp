#include "runtime/ipc/wait_monitor.hpp"

#include "base/signals.hpp"
#include "base/standard_streams.hpp"
#include "runtime/deadlock/announcement.hpp"
#include "runtime/deadlock/census.hpp"
#include "runtime/deadlock/detector.hpp"
#include "runtime/deadlock/rank_waits.hpp"
#include "runtime/deadlock/signal_reach.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/ipc/services.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/debug_state.hpp"

namespace yasmin::runtime {
namespace {

using namespace deadlock;

// A wait is entered in the table after so long, and the leader reviews the table so often.
constexpr Duration kPeriod = 250ms;
// A thread may have left its wait by longjmp.
constexpr Duration kLongestStop = 8 * kPeriod;

/// Of the threads that have waited long, one is the leader. Only that one wakes by itself.
class Monitor {
public:
    std::atomic<bool> is_on = false;
    /// Threads in a watched wait, however short.
    std::atomic<unsigned> watched = 0;
    /// Grows before sleepers are woken to attend.
    std::atomic<unsigned> alerts = 0;

    void start(Services& services) {
        const Guard guard(*this);
        services_ = &services;
        is_on = settings().deadlock != "off";
    }

    void stop() {
        {
            const Guard guard(*this);
            is_on = false;
            alert_all();
            services_ = nullptr;
        }
        for (const Time end = Clock::now() + kLongestStop; watched > 0 && Clock::now() < end;)
            std::this_thread::sleep_for(1ms);
    }

    void enter(int thread, WaitTable::Entry entry) {
        const Guard guard(*this);
        entry.self = pthread_self();
        entry.pointer = thread_pointer();
        if (services_) entry.latest = control_block().wave;
        table_.enter(thread, std::move(entry));
    }

    void leave(int thread) {
        const Guard guard(*this);
        table_.leave(thread);
        if (!services_) return;
        publish({});
        if (thread != leader_) return;
        leader_ = 0;
        const auto next = std::ranges::find_if(table_.entries(),
                                               [](const auto& entry) { return entry.second.event_count; });
        if (next == table_.entries().end()) return;
        ++alerts;
        next->second.event_count->notify();
    }

    /// For a thread in the table. True if it is to come again after a period, as the leader must.
    bool attend(int thread, FunctionRef<bool()> done) {
        const Wave wave = wave_owed_by(thread);
        if (wave && done()) return true;
        std::string call = wave ? public_call() : ""; // takes the loader's lock, so not under the latch
        const Guard guard(*this);
        if (!services_) return false;
        if (wave) table_.answer(thread, wave, std::move(call));
        if (leader_ == 0) leader_ = thread;
        const auto owes = [&](const auto& entry) { return table_.owes(entry.first, wave); };
        if (wave > alerted_) {
            alerted_ = wave;
            alert_all();
        }
        if (wave ? std::ranges::none_of(table_.entries(), owes) : thread == leader_ && !report_stands())
            review();
        return thread == leader_;
    }

private:
    /// A signal handler may wait too.
    struct Guard {
        explicit Guard(Monitor& monitor) : lock(monitor.latch_) {}
        const NoCancellation no_cancellation;
        const AllSignalsBlocked blocked;
        const std::scoped_lock<Latch> lock;
    };

    ControlBlock& control_block() const { return services_->server.control_block(); }

    Wave wave_owed_by(int thread) {
        const Guard guard(*this);
        const Wave wave = services_ ? control_block().wave.load() : 0;
        return table_.owes(thread, wave) ? wave : 0;
    }

    void alert_all() {
        ++alerts;
        for (const auto& [thread, entry] : table_.entries()) {
            if (entry.event_count) entry.event_count->notify();
        }
    }

    /// Posted calls that could leave must not pass for calm, and those within a host are no messages.
    Traffic traffic() const {
        PostHandler* const posts = services_->waiter.posts();
        const std::uint64_t posted = posts ? posts->flush_and_count() : 0;
        const Traffic messages = services_->messaging ? services_->messaging->traffic() : Traffic();
        return {messages.sent + posted, messages.received + posted};
    }

    /// Saves a long wait the look at /proc. A thread that leaves its wait withdraws the report itself.
    bool report_stands() const {
        return published_ && published_->reach == Reach::none && !has_other_threads_ &&
               published_->traffic == traffic();
    }

    void review() try {
        const StandardStreamsGuard streams;
        Messaging* const messaging = services_->messaging.get();
        const std::optional<std::uint64_t> others = take_census(table_.entries());
        if (!others || (messaging && !messaging->network().is_drained())) return publish({});
        has_other_threads_ = *others != 0;
        publish(table_.summarise({*others, traffic(), signal_reach()}));
    } catch (const Error&) { // a thread has just gone, or the program has used up its descriptors
        publish({});
    }

    void publish(const Report& report) {
        if (report == published_) return;
        std::optional<RankWaits> waits;
        if (report && report->wave > described_) {
            const WorldCall call = control_block().world_call(services_->job.local_rank());
            waits = describe_rank(table_.entries());
            waits->rank = services_->job.rank;
            waits->has_finished = call.inside && call.is_last;
            waits->has_other_threads = has_other_threads_;
        }
        services_->job.size() == 1 ? coordinate(report, waits) : post(report, waits);
        if (report && waits) described_ = report->wave;
        published_ = report;
    }

    void post(const Report& report, const std::optional<RankWaits>& waits) {
        const std::string encoded = wire::encode(report);
        const Bytes payload = std::as_bytes(std::span(encoded));
        if (!waits) return services_->server.post(message_of(msg::Blocked{}), payload);
        services_->server.post(message_of(msg::Blocked{}), payload, {file_of_record(*waits).get()});
    }

    /// A job of one rank has no server.
    void coordinate(const Report& report, const std::optional<RankWaits>& waits) {
        const Coordinator::Verdict verdict = alone_.take(0, report);
        control_block().wave = alone_.wave();
        if (verdict != Coordinator::Verdict::deadlock || !waits) return;
        flush_output();
        if (announce({&*waits, 1})) services_->server.end_job({});
    }

    Latch latch_;
    Services* services_ = nullptr;
    WaitTable table_;
    int leader_ = 0;
    Wave alerted_ = 0, described_ = 0;
    Report published_;
    bool has_other_threads_ = false;
    Coordinator alone_{1};
};

/// Never destroyed, since threads may wait at exit. A forked child starts afresh.
Monitor& monitor() {
    static Monitor* const only =
        (pthread_atfork(nullptr, nullptr, [] { new (&monitor()) Monitor; }), new Monitor);
    return *only;
}

} // namespace

void start_watching_waits(Services& services) { monitor().start(services); }
void stop_watching_waits() { monitor().stop(); }

WatchedWait::WatchedWait(Awaited awaited, EventCount& event_count, bool cancellable)
    : awaited_(awaited),
      event_count_(event_count),
      cancellable_(cancellable),
      is_watched_(awaited.kind != Awaited::Kind::nothing && monitor().is_on) {
    if (!is_watched_) return;
    ++monitor().watched;
    due_ = Clock::now() + kPeriod;
}

WatchedWait::~WatchedWait() {
    if (thread_) monitor().leave(thread_);
    if (is_watched_) --monitor().watched;
}

void WatchedWait::sleep(FunctionRef<bool()> done, Time deadline) {
    if (!is_watched_) return event_count_.sleep(done, deadline, cancellable_);
    const auto is_alerted = [&] { return thread_ && monitor().alerts != alerts_seen_; };
    while (true) {
        event_count_.sleep([&] { return is_alerted() || done(); }, std::min(deadline, due_), cancellable_);
        if (done() || (!is_alerted() && Clock::now() < due_)) return;
        attend(done);
        if (deadline != kNever) return;
    }
}

void WatchedWait::attend(FunctionRef<bool()> done) {
    if (cancellable_) pthread_testcancel();
    if (!thread_) monitor().enter(thread_ = gettid(), {.awaited = awaited_, .event_count = &event_count_});
    alerts_seen_ = monitor().alerts;
    if (!monitor().is_on) {
        const NoCancellation no_cancellation;
        --monitor().watched;
        while (true) pause();
    }
    due_ = monitor().attend(thread_, done) ? Clock::now() + kPeriod : kNever;
}

WatchedJoin::WatchedJoin(pthread_t joined, const char* call) {
    monitor().enter(gettid(), {.awaited = {Awaited::Kind::thread, joined}, .call = call});
}

WatchedJoin::~WatchedJoin() { monitor().leave(gettid()); }

} // namespace yasmin::runtime
