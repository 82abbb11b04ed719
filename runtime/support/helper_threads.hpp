// Tells the runtime's own threads, and those of the libraries that it loads, from the program's.
#pragma once

#include <functional>
#include <thread>

namespace yasmin::runtime {

/// Starts a thread that takes none of the program's signals. An exception in it ends the job.
std::thread start_helper_thread(const char* name, std::function<void()> body);

/// The threads that this one starts while this lives are helpers, and so are those that they start. That
/// needs the wrapper of pthread_create; without it they pass for the program's.
class StartingHelpers {
public:
    StartingHelpers();
    StartingHelpers(const StartingHelpers&) = delete;
    ~StartingHelpers();

private:
    bool before_;
};

/// For the wrapper, in a thread that is about to start another. True if that is to be a helper.
bool note_thread_start();
/// Makes the caller a helper until it ends, or a thread of the program again.
void set_is_helper(bool is_helper);

bool is_helper_thread(int thread);
unsigned helper_thread_count();

/// True only if the wrapper is at work, and has seen no thread start but helpers.
bool has_had_only_one_thread();

} // namespace yasmin::runtime
