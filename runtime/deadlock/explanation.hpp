// Puts a deadlock into words. Does no I/O.
#pragma once

#include <map>
#include <string>

#include "runtime/deadlock/summary.hpp"

namespace yasmin::runtime::deadlock {

/// What a rank's threads wait for, and what it has that others may wait for.
struct RankWaits {
    struct Thread {
        std::uint64_t self = 0; // its thread pointer
        std::string call;
        Awaited awaited;
        bool is_private = false; // the awaited address means nothing to other ranks
        void fields(auto& visit) { visit(self, call, awaited, is_private); }
    };

    int rank = 0;
    bool has_finished = false; // and waits for the others to
    std::vector<Thread> threads;
    bool has_other_threads = false;                     // idle ones of OpenMP
    std::map<std::uint64_t, std::uint64_t> held;        // the thread that took each lock; some may be missing
    std::map<std::uint64_t, std::uint64_t> group_steps; // as in DebugState

    void fields(auto& visit) { visit(rank, has_finished, threads, has_other_threads, held, group_steps); }
};

/// A few lines, however many ranks there are: who waits in which call for what, and the likely mistake.
std::vector<std::string> explain(std::span<const RankWaits> ranks);

} // namespace yasmin::runtime::deadlock
