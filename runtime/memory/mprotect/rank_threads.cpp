#include "runtime/memory/mprotect/rank_threads.hpp"

#include <cstdlib>

#include "base/fd.hpp"
#include "runtime/memory/mprotect/protocol.hpp"
#include "runtime/memory/mprotect/shared_segv.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::runtime {
namespace {

struct ThreadStatus {
    bool is_helper = false;
    char state = 'R';
    std::uint64_t blocked = 0;

    bool is_stopped() const { return state == 'T' || state == 't'; }
    bool is_asleep() const { return state == 'S'; }
    bool blocks(int signal) const { return blocked >> (signal - 1) & 1; }

    /// After the epoch signal was sent. A thread in the kernel takes it on its way out, and one that blocks
    /// it is inside the runtime, and takes it as it leaves.
    bool is_held(bool new_threads_checked) const {
        if (state == 'Z' || state == 'X') return true;
        // Only the C library blocks this one, as while it starts a thread, which would miss the signal.
        if (blocks(kSetIdSignal) && !new_threads_checked) return false;
        return state != 'R' || blocks(SIGSEGV);
    }
};

/// One that cannot be read counts as running.
ThreadStatus status_of(int process, int thread) try {
    const std::string status = read_file(fmt::format("/proc/{}/task/{}/status", process, thread));
    const auto field = [&](std::string_view name) { return &status.at(status.find(name)) + name.size(); };
    return {status.starts_with(fmt::format("Name:\t{}\n", mprotect_protocol::kHelperName)),
            *field("\nState:\t"), std::strtoull(field("\nSigBlk:\t"), nullptr, 16)};
} catch (const std::exception&) {
    return {};
}

} // namespace

bool RankThreads::helper_is_stalled() {
    // A helper that only waits for a processor is the usual cause, and costs one read to tell.
    if (helper_ != 0) {
        const ThreadStatus helper = status_of(process_, helper_);
        if (!helper.is_asleep()) return helper.is_stopped();
    }
    bool any_stopped = false, helper_runs = false;
    for_each_thread(process_, [&](int thread) {
        const ThreadStatus status = status_of(process_, thread);
        any_stopped |= status.is_stopped();
        if (!status.is_helper) return;
        helper_ = thread;
        helper_runs = !status.is_stopped() && !status.is_asleep();
    });
    return any_stopped && !helper_runs;
}

bool RankThreads::signal_all(std::set<int>& signalled, bool new_threads_checked) const {
    const auto all_threads = [&](FunctionRef<bool(int)> test) {
        bool any = false, all = true;
        for_each_thread(process_, [&](int thread) { any = true, all &= test(thread); });
        return any && all;
    };
    const auto signal = [&](int thread) {
        return signalled.contains(thread) ||
               (send_epoch_signal(process_, thread) && signalled.insert(thread).second);
    };
    const auto is_signalled = [&](int thread) { return signalled.contains(thread); };
    const auto is_held = [&](int thread) {
        return is_signalled(thread) && status_of(process_, thread).is_held(new_threads_checked);
    };
    // A thread may have started another just before it was seen to be held.
    return all_threads(signal) && all_threads(is_held) && all_threads(is_signalled);
}

} // namespace yasmin::runtime
