#include "runtime/ipc/own_program.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/standard_streams.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

/// Found as the library loads, because its path may be relative to a directory that the program then leaves.
const std::string& own_programs = *new std::string([] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&flush_output), &library);
    char path[PATH_MAX];
    const std::string_view file = realpath(library.dli_fname, path) ? path : library.dli_fname;
    return fmt::format("{}yasmin/", file.substr(0, file.rfind('/') + 1));
}());

} // namespace

void start_own_program(std::vector<std::string> words, const Fd& input) {
    words[0].insert(0, own_programs);
    const std::vector<char*> arguments = c_strings(words);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    pid_t child = 0;
    errno = posix_spawn(&child, arguments[0], &files, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (errno) fail_to_spawn("cannot start " + words[0]);
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
}

void detach_from_rank() {
    block_sent_signals();
    const pid_t child = fork();
    if (child < 0) fail_to_spawn("cannot leave the rank");
    if (child > 0) _exit(0);
    raise_descriptor_limit();
    static const StandardStreamsGuard streams; // the rank may have closed its standard error
}

} // namespace yasmin::runtime
