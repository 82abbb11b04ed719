#include "runtime/support/helper_threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/thread.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

// Thread ids, or 0. A helper that finds no room passes for a thread of the program.
std::atomic<int> helpers[512];
std::atomic<bool> has_started_helper = false, has_started_other = false;

thread_local bool starts_helpers = false;

std::size_t slots_with(int thread) { return std::count(std::begin(helpers), std::end(helpers), thread); }

void replace(int before, int after) {
    for (std::atomic<int>& slot : helpers) {
        if (int expected = before; slot == before && slot.compare_exchange_strong(expected, after)) return;
    }
}

/// Gives the slot back when its thread ends.
struct Membership {
    int thread = 0;

    void set(int wanted) {
        if (thread != wanted) replace(std::exchange(thread, wanted), wanted);
    }
    ~Membership() { set(0); }
};

} // namespace

std::thread start_helper_thread(const char* name, std::function<void()> body) {
    const StartingHelpers starting;
    return start_thread([name, body = std::move(body)] {
        pthread_setname_np(pthread_self(), name);
        try {
            set_is_helper(true);
            body();
        } catch (const std::exception& error) {
            die(error.what());
        }
    });
}

StartingHelpers::StartingHelpers() : before_(std::exchange(starts_helpers, true)) {}
StartingHelpers::~StartingHelpers() { starts_helpers = before_; }

bool note_thread_start() {
    (starts_helpers ? has_started_helper : has_started_other) = true;
    return starts_helpers;
}

void set_is_helper(bool is_helper) {
    thread_local Membership membership;
    membership.set(is_helper ? gettid() : 0);
    starts_helpers = is_helper;
}

bool is_helper_thread(int thread) { return slots_with(thread) > 0; }

unsigned helper_thread_count() { return std::size(helpers) - slots_with(0); }

bool has_had_only_one_thread() { return has_started_helper && !has_started_other; }

} // namespace yasmin::runtime
