// Runs the detector in jobs that a seed makes up, in virtual time. Threads hand each other permits, and wait
// for one now and then. They run out of work in the end, so every job ends in a deadlock.
#include "runtime/deadlock/detector.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <random>

#include "runtime/deadlock/wait_table.hpp"

namespace yasmin::runtime::deadlock {
namespace {

constexpr Duration kPeriod = 250ms;
constexpr unsigned kSeeds = 400;

/// What the detector is not told.
enum class Defect { none, messages, puts, busy_server, timers, permits };

class SimulatedJob {
public:
    /// With `stalls`, any step and any message may take seconds.
    SimulatedJob(unsigned seed, bool stalls, Defect defect = Defect::none)
        : random_(seed),
          stalls_(stalls),
          defect_(defect),
          hosts_count_(1 + below(4)),
          coordinator_(hosts_count_) {
        for (std::size_t number = 0; number < hosts_count_; ++number) {
            const std::size_t ranks = 1 + below(2);
            Server& server = servers_.emplace_back(Server{number, HostReporter(ranks)});
            for (std::size_t local = 0; local < ranks; ++local) add_rank(server, local);
        }
    }

    /// Until a deadlock is reported, or for long after one has begun.
    void run() {
        while (!reported && (!began || now_ < *began + 10min)) step();
    }

    void run_on(Duration time) {
        for (const Time end = now_ + time; now_ < end;) step();
    }

    std::optional<Time> began, reported;
    unsigned reports = 0, detector_messages = 0;

private:
    using Action = std::function<void()>;

    struct Server {
        std::size_t number;
        HostReporter reporter;
        Traffic traffic;
        unsigned held = 0;
        Wave wave = 0;
    };
    struct Rank {
        Server& server;
        std::size_t local;
        WaitTable table;
        Traffic traffic;
        unsigned threads = 0, puts = 0;
        bool has_timer = false;
        Report published;
    };
    struct Thread {
        Rank& rank;
        int id;
        unsigned permits = 0;
        bool waits = false, in_handler = false;
    };

    std::size_t below(std::size_t bound) { return random_() % bound; }
    Duration delay() { return stalls_ && below(8) == 0 ? below(3000) * 1ms : Duration(below(5000) * 1us); }
    Duration long_time() { return below(3000) * 1ms; }
    /// Now and then it outlasts all the detector's waves.
    Duration programs_delay() { return stalls_ && below(8) == 0 ? 10 * long_time() : delay(); }
    void after(Duration time, Action action) { events_.emplace(now_ + time, std::move(action)); }

    void step() {
        const auto next = events_.extract(events_.begin());
        now_ = next.key();
        next.mapped()();
        if (!began && is_deadlocked()) began = now_;
    }

    /// In order between the same two.
    void send(const void* from, const void* to, Action arrive) { send(from, to, delay(), std::move(arrive)); }
    void send(const void* from, const void* to, Duration time, Action arrive) {
        Time& last = last_arrival_[{from, to}];
        events_.emplace(last = std::max(last, now_ + time), std::move(arrive));
    }

    bool is_deadlocked() const {
        return under_way_ == 0 && std::ranges::all_of(threads_, [](const Thread& thread) {
                   return thread.waits && !thread.permits;
               });
    }

    // The program.

    void add_rank(Server& server, std::size_t local) {
        Rank& rank = ranks_.emplace_back(Rank{server, local});
        for (const std::size_t count = 1 + below(2); rank.threads < count;) {
            Thread& thread = threads_.emplace_back(Thread{rank, static_cast<int>(++rank.threads)});
            after(delay(), [&] { work(thread); });
        }
        if (below(4) == 0) set_timer(threads_.back());
        after(kPeriod, [&] { lead(rank); });
    }

    void set_timer(Thread& thread) {
        thread.rank.has_timer = true;
        ++under_way_;
        after(4 * long_time(), [&] {
            thread.rank.has_timer = false;
            thread.in_handler = true;
            after(long_time(), [&] {
                Thread& other = threads_[below(threads_.size())];
                other.permits += &other.rank.server == &thread.rank.server;
                thread.in_handler = false;
                --under_way_;
            });
        });
    }

    void work(Thread& thread) {
        if (work_left_ > 0) {
            --work_left_;
            give_permit(thread.rank, threads_[below(threads_.size())]);
        }
        after(below(4) == 0 ? long_time() : delay(), [&] {
            thread.waits = true;
            look(thread, now_);
        });
    }

    void give_permit(Rank& from, Thread& to) {
        if (&from.server == &to.rank.server) return void(++to.permits);
        ++under_way_;
        const Action deliver = [&] { ++to.rank.traffic.received, ++to.permits, --under_way_; };
        const std::size_t way = below(3);
        if (way == 0) {
            ++from.puts;
            return send(&from, &to.rank, programs_delay(), [&] {
                ++to.permits, --under_way_;
                send(&to.rank, &from, [&] { --from.puts; });
            });
        }
        ++from.traffic.sent;
        if (way == 1) return send(&from, &to.rank, programs_delay(), deliver);
        Server& home = servers_[below(servers_.size())];
        send(&from, &home, [&, deliver] {
            ++home.traffic.received, ++home.held;
            proceed(home);
            after(programs_delay(), [&, deliver] {
                ++home.traffic.sent, --home.held;
                send(&home, &to.rank, deliver);
                proceed(home);
            });
        });
    }

    // The ranks' part.

    /// One turn of a waiting thread, which may be held up between seeing a wave, looking, and answering.
    void look(Thread& thread, Time since) {
        Rank& rank = thread.rank;
        const auto again = [&, since] {
            after(below(250) * 1ms + delay(), [&, since] { look(thread, since); });
        };
        if (thread.in_handler) return again();
        const Wave wave = rank.server.wave;
        if (thread.permits > 0 && (defect_ != Defect::permits || !rank.table.owes(thread.id, wave))) {
            return after(delay(), [&] {
                --thread.permits;
                thread.waits = false;
                rank.table.leave(thread.id);
                publish(rank, {});
                work(thread);
            });
        }
        if (now_ >= since + kPeriod && !rank.table.entries().contains(thread.id))
            rank.table.enter(thread.id, {{Awaited::Kind::lock}, 0, 0, &event_count_, wave});
        after(delay(), [&, wave, again] {
            if (!thread.in_handler) rank.table.answer(thread.id, wave, "");
            again();
        });
    }

    void lead(Rank& rank) {
        after(kPeriod + delay(), [&] { lead(rank); });
        if (rank.table.entries().size() < rank.threads || (rank.puts > 0 && defect_ != Defect::puts))
            return publish(rank, {});
        publish(rank, rank.table.summarise(
                          {0, told(rank.traffic),
                           rank.has_timer && defect_ != Defect::timers ? Reach::all : Reach::none}));
    }

    Traffic told(const Traffic& traffic) const { return defect_ == Defect::messages ? Traffic() : traffic; }

    void publish(Rank& rank, const Report& report) {
        if (std::exchange(rank.published, report) == report) return;
        ++detector_messages;
        send(&rank.table, &rank.server, [&, report] {
            rank.server.reporter.take(rank.local, report);
            proceed(rank.server);
        });
    }

    // The servers' part.

    void proceed(Server& server) {
        HostReporter& reporter = server.reporter;
        if (!reporter.is_active()) return;
        if (reporter.review(told(server.traffic), server.held > 0 && defect_ != Defect::busy_server, now_)) {
            ++detector_messages;
            send(&server, &coordinator_, [&, report = reporter.report()] { coordinate(server, report); });
        }
        if (reporter.due() != kNever) events_.emplace(reporter.due(), [&] { proceed(server); });
    }

    void coordinate(const Server& from, const Report& report) {
        const Coordinator::Verdict verdict = coordinator_.take(from.number, report);
        if (verdict == Coordinator::Verdict::deadlock) reported = now_, ++reports;
        if (verdict != Coordinator::Verdict::start_wave) return;
        for (Server& server : servers_)
            send(&coordinator_, &server, [&, wave = coordinator_.wave()] { server.wave = wave; });
    }

    std::mt19937 random_;
    const bool stalls_;
    const Defect defect_;
    const std::size_t hosts_count_;
    Coordinator coordinator_;
    EventCount event_count_;
    Time now_ = Time{} + 1h;
    std::multimap<Time, Action> events_;
    std::map<std::pair<const void*, const void*>, Time> last_arrival_;
    std::deque<Server> servers_;
    std::deque<Rank> ranks_;
    std::deque<Thread> threads_;
    unsigned work_left_ = 20, under_way_ = 0;
};

TEST(DeadlockDetector, ReportsEveryDeadlockAndNothingElseWhateverStalls) {
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
        SimulatedJob job(seed, true);
        job.run();
        ASSERT_TRUE(job.began) << "a false report with seed " << seed;
        ASSERT_TRUE(job.reported) << "none with seed " << seed;
    }
}

TEST(DeadlockDetector, ReportsWithinThreeSecondsAndThenFallsSilent) {
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
        SimulatedJob job(seed, false);
        job.run();
        ASSERT_TRUE(job.began) << "a false report with seed " << seed;
        ASSERT_LT(job.reported.value_or(kNever) - job.began.value_or(Time{}), 3s) << "seed " << seed;
        const unsigned messages = job.detector_messages;
        job.run_on(3s);
        ASSERT_EQ(job.detector_messages, messages) << "seed " << seed;
        ASSERT_EQ(job.reports, 1U) << "seed " << seed;
    }
}

TEST(DeadlockDetector, TheSimulationShowsAFalseReportForEachPlantedDefect) {
    using enum Defect;
    for (const Defect defect : {messages, puts, busy_server, timers, permits}) {
        bool is_shown = false;
        for (unsigned seed = 0; seed < 20 * kSeeds && !is_shown; ++seed) {
            SimulatedJob job(seed, true, defect);
            job.run();
            is_shown = !job.began;
        }
        EXPECT_TRUE(is_shown) << "defect " << static_cast<int>(defect);
    }
}

TEST(DeadlockDetector, AHandlerOfOneHostMayEndAWaitOfAnother) {
    const auto starts_wave = [](Reach reach, Reach needed) {
        Coordinator coordinator(2);
        coordinator.take(0, Summary{.reach = reach});
        return coordinator.take(1, Summary{.needed = needed}) == Coordinator::Verdict::start_wave;
    };
    EXPECT_TRUE(starts_wave(Reach::none, Reach::variables));
    EXPECT_FALSE(starts_wave(Reach::variables, Reach::variables));
    EXPECT_TRUE(starts_wave(Reach::conditions, Reach::all));
    EXPECT_FALSE(starts_wave(Reach::all, Reach::all));
}

} // namespace
} // namespace yasmin::runtime::deadlock
