// What ranks and hosts tell the deadlock detector.
#pragma once

#include <optional>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime::deadlock {

/// Waves are numbered from 1.
using Wave = std::uint64_t;

/// What a thread waits for, where only another thread of the program can end the wait.
struct Awaited {
    enum class Kind : std::uint8_t { nothing, lock, condition, collective, variable, thread, room };

    Kind kind = Kind::nothing;
    std::uint64_t object = 0; // an address, a group's id, a pthread_t, or the rank that has no room for posts

    static Awaited at(Kind kind, const void* address) {
        return {kind, reinterpret_cast<std::uintptr_t>(address)};
    }
    void fields(auto& visit) { visit(kind, object); }
};

/// Which waits may yet end although all threads wait. Each level includes those before it.
enum class Reach : std::uint8_t {
    none,
    variables,  // there is a signal handler or a child process, which can store
    conditions, // a repeating timer or a child process may call a handler
    all,        // a timer will call a handler once, so there is an end to waiting for that
};

/// Messages so far, less those that only watch the job.
struct Traffic {
    std::uint64_t sent = 0, received = 0;

    bool operator==(const Traffic&) const = default;
    void fields(auto& visit) { visit(sent, received); }
};

/// Of a rank, a host or a job in which every thread waits.
struct Summary {
    Wave wave = 0;             // the latest in which all its threads found that they must go on waiting
    std::uint64_t changes = 0; // grows whenever a thread may have run
    Traffic traffic;
    Reach reach = Reach::none;
    Reach needed = Reach::all; // the least that could end one of the waits

    bool operator==(const Summary&) const = default;
    void fields(auto& visit) { visit(wave, changes, traffic, reach, needed); }
};

/// Empty if a thread may be running.
using Report = std::optional<Summary>;

} // namespace yasmin::runtime::deadlock
