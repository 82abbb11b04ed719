#pragma once

#include "tests/simulation/thread.hpp"

namespace yasmin::runtime::simulation {

/// Threads that use memory of all kinds, every form of lock and the heap at random, while their ranks stop,
/// take signals and die. It checks every value that is read, that all end, and how long each request takes.
class RandomProgram {
public:
    /// With `hosts` 0, the seed chooses a few.
    RandomProgram(unsigned seed, Defect defect, std::uint32_t hosts = 0);

    /// Throws at the first violation.
    void run(int steps_per_thread);

    Cluster cluster;
    long checked_reads = 0;

private:
    /// A byte of the lazy segment or of a heap, and what a thread that may read it must find.
    struct Cell {
        Place place;
        std::byte value{};
    };
    struct Lock {
        Place place;
        std::vector<Cell> cells;
        int readers = 0, writers = 0;
        std::optional<Place> block; // of a heap, in which the cells lie
    };
    struct LoopAccess {
        Host host;
        Place place;
        Access need;
        Lock* block; // is used instead, unless null
    };
    struct Interval {
        Time start, end;
    };

    static Cluster::Config choose_cluster(unsigned seed, Defect defect, std::uint32_t hosts);
    Cell new_cell(std::uint64_t page);
    void plan_loop();
    void plan_disturbances();

    Task live(Thread& thread, int steps);
    Task repeat_loop(Thread& thread);
    Task step(Thread& thread);
    Task access_coherent(Thread& thread);
    Task access_coherent(Thread& thread, Place place, Access need);
    Task walk_coherent(Thread& thread);
    Task hint(Thread& thread);
    Task use_cell(Thread& thread, Cell& cell, Access need);
    Task use_lock(Thread& thread, Lock& lock);
    Task walk_locks(Thread& thread);
    Task take_turn(Thread& thread);
    Task pass_barrier(Thread& thread, int round);
    Task add_remotely(Thread& thread);
    Task transfer(Thread& thread);
    Task allocate(Thread& thread);
    Task free_block(Thread& thread, Lock& lock);

    /// Throws if a request has taken longer than `bound`, leaving out the time in which it may have waited
    /// for a stopped rank: any rank, or only its own.
    void check_delay(const Thread& thread, Time since, Duration bound, bool any_rank, const char* what);
    void leave_segments(bool retiring);
    Duration page_bound() const;

    const SegmentPlan &coherent_, &lazy_, &explicit_;
    std::set<std::uint64_t> used_bytes_;
    std::vector<Lock> locks_, lock_array_, blocks_;
    Lock turn_mutex_;
    Place turn_condition_;
    std::vector<std::array<Cell, 2>> barrier_cells_; // by host
    std::vector<std::vector<LoopAccess>> loop_;      // by phase; may be empty
    std::set<std::uint64_t> sums_seen_;
    std::set<std::pair<Host, std::uint64_t>> blocks_seen_;
    std::map<Node, std::vector<Interval>> stops_;
    Time death_ = kNever;
};

} // namespace yasmin::runtime::simulation
