#pragma once

#include "runtime/dsm/engine.hpp"
#include "runtime/ipc/budget.hpp"

namespace yasmin::runtime {

/// Keeps the engine's cache within what the host's budget leaves for it. It measures the host's memory only
/// while the cache holds something, and the more often, the less is left.
class CacheGovernor {
public:
    /// `backlog` gives the bytes for other hosts that they have not taken yet.
    CacheGovernor(Budget& budget, Engine& engine, std::function<std::size_t()> backlog);

    /// Call before each `Engine::on_timer`, with the number of the engine's segments.
    void adjust(Time now, std::size_t segments);
    /// When to call `adjust` again at the latest.
    Time due() const { return due_; }
    /// Tells the budget at once what the cache holds.
    void count();

    /// Names the cache's size, what bounds it, and the cure.
    std::string explain();

private:
    void approach_target(Time now, std::size_t segments);
    void look(Time now);
    void trim();
    void publish();

    Budget& budget_;
    Engine& engine_;
    const std::function<std::size_t()> backlog_;
    const std::size_t smallest_, worth_trimming_; // pages, as are the next four
    std::size_t limit_, target_;                  // the engine's, and where that is going
    std::size_t most_twins_ = 0;                  // since the last trim
    GrowthForecast forecast_;
    CacheUse use_;
    std::size_t diff_bytes_ = 0; // what twins have become, which counts like them until it has left
    std::size_t calls_since_count_ = 0;
    Time next_look_{}, next_trim_{}, due_ = kNever;
};

} // namespace yasmin::runtime
