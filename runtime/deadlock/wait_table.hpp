#pragma once

#include <map>
#include <string>

#include "runtime/deadlock/summary.hpp"
#include "runtime/support/futex.hpp"

namespace yasmin::runtime::deadlock {

/// A rank's threads that have waited long, and what the rank reports of them. Does no I/O.
class WaitTable {
public:
    struct Entry {
        Awaited awaited;
        std::uint64_t self = 0, pointer = 0; // its pthread_t, and its thread pointer
        EventCount* event_count = nullptr;   // what it sleeps on; null if it joins a thread
        Wave latest = 0, answered = 0;       // it answers only waves that start during its wait
        std::string call;                    // as the program knows it; set with an answer
    };
    using Entries = std::map<int, Entry>; // by thread id

    /// What else is known while every thread waits.
    struct Surroundings {
        std::uint64_t others = 0; // differs if a thread that is not in the table has run
        Traffic traffic;
        Reach reach = Reach::none;
    };

    void enter(int thread, Entry entry);
    void leave(int thread);
    /// Whether the thread is still to answer this wave.
    bool owes(int thread, Wave wave) const;
    /// For a thread that has seen the wave start, and after that has found its wait not to be over.
    void answer(int thread, Wave wave, std::string call);

    const Entries& entries() const { return entries_; }
    /// Call only while every thread waits, and no one-sided operation is under way.
    Summary summarise(const Surroundings& surroundings);

private:
    Entries entries_;
    Surroundings last_;
    std::uint64_t changes_ = 0;
};

} // namespace yasmin::runtime::deadlock
