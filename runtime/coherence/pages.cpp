#include "runtime/coherence/pages.hpp"

namespace yasmin::runtime {

Run Pages::held_around(std::uint64_t page, Access level) {
    Run run{page};
    while (run.first % kBlock != 0 && access(run.first - 1) >= level) run = {run.first - 1, run.count + 1};
    while (run.end() % kBlock != 0 && access(run.end()) >= level) ++run.count;
    return run;
}

void Pages::shrink_cache(std::size_t keep) {
    for (std::size_t tried = 0; cached() > keep && tried < known_pages(); tried += kBlock) {
        const Run step{next_known(eviction_hand_), kBlock};
        evict(step);
        eviction_hand_ = step.end();
    }
}

} // namespace yasmin::runtime
