#pragma once

#include <gtest/gtest.h>

#include "tests/simulation/thread.hpp"

namespace yasmin::runtime::simulation {

/// A thread on each host, each of which does one thing at a time at the test's word.
class Hosts {
public:
    explicit Hosts(std::uint32_t count, Defect defect = Defect::none, std::size_t cache_pages = 1024)
        : cluster({.ranks_per_host = std::vector<std::uint32_t>(count, 1),
                   .cache_pages = cache_pages,
                   .most_delay = 50us,
                   .defect = defect}) {
        for (Node rank = 0; rank < count; ++rank) cluster.add_thread(rank);
    }

    Thread& thread(Host host) const { return *cluster.threads[host]; }
    /// True if it is over within 100 ms; if not, it goes on.
    bool finishes(Host host, std::function<Task(Thread&)> step) {
        thread(host).start(std::move(step));
        pass(100ms);
        return thread(host).has_finished();
    }
    void pass(Duration time) { cluster.run(cluster.now() + time); }

    bool reaches(Host host, Place place, Access need) {
        return finishes(host, [=](Thread& own) { return own.reach(place, 1, need); });
    }
    std::byte& byte(Host host, Place place, Access need) {
        EXPECT_TRUE(reaches(host, place, need));
        return *thread(host).bytes_at(place);
    }
    bool locks(Host host, Place place, Access access, Duration within = 1h, bool trying = false) {
        locked_[host] = false;
        const Time deadline = cluster.now() + within;
        return finishes(host,
                        [=, this](Thread& own) {
                            return own.lock(place, access, trying, deadline, locked_[host]);
                        }) &&
               locked_[host];
    }
    void unlock(Host host, Place place) {
        thread(host).unlock(place);
        pass(100ms);
    }
    void tick(Host number, int seconds) {
        SimulatedHost& host = cluster.hosts[number];
        for (; seconds > 0; --seconds) {
            pass(1s);
            host.serve([&] { host.engine.on_tick(cluster.now()); });
        }
        pass(100ms);
    }
    /// What stack traces show of a host's waits, after two seconds of them.
    const std::vector<LongWait>& shown_at(Host host) { return tick(host, 2), cluster.hosts[host].shown; }

    Cluster cluster;

private:
    std::map<Host, bool> locked_;
};

inline Place page_of(const SegmentPlan& plan, std::uint64_t page, std::uint64_t byte = 0) {
    return {plan.id, page * page_size() + byte};
}

} // namespace yasmin::runtime::simulation
