#include "launcher/status/summary.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "base/process.hpp"

namespace yasmin::job {
namespace {

using Json = nlohmann::ordered_json;

double seconds(std::chrono::duration<double> time) { return time.count(); }

const char* state_of(const RankRecord& rank) {
    if (!rank.exit) return rank.lost ? "lost" : "unknown";
    if (rank.exit->wait_status == 0) return "succeeded";
    return rank.ended_by_yrun ? "ended" : "failed";
}

Json describe(const RankRecord& rank, const JobStatus& attempt) {
    Json entry{{"rank", rank.id.rank},
               {"world", rank.id.world},
               {"host", attempt.hosts()[rank.host]},
               {"state", state_of(rank)},
               {"status", nullptr}};
    if (const std::string_view why = attempt.why_skipped(rank.host); rank.lost && !why.empty()) {
        entry["state"] = "skipped";
        entry["reason"] = why;
    }
    if (!rank.exit) return entry;
    const protocol::Exit& exit = *rank.exit;
    entry["status"] = shell_status(exit.wait_status);
    if (WIFSIGNALED(exit.wait_status)) entry["signal"] = signal_name(WTERMSIG(exit.wait_status));
    entry["pid"] = exit.pid;
    entry["start_time"] = seconds(exit.started);
    entry["wall_seconds"] = seconds(exit.wall);
    entry["user_seconds"] = seconds(exit.user);
    entry["system_seconds"] = seconds(exit.system);
    entry["peak_memory_bytes"] = exit.peak_memory;
    return entry;
}

std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

} // namespace

// A rank at a time, and a line for each: a document of a million ranks would take gigabytes.
std::string summarise(const Outcome& outcome, const JobStatus& last_attempt) {
    std::string text = text_of({{"job", outcome.id},
                                {"status", outcome.status},
                                {"reason", last_attempt.reason()},
                                {"restarts", outcome.restarts},
                                {"wall_seconds", seconds(outcome.wall)}});
    text.back() = ',';
    text += "\"ranks\":[";
    for (const RankRecord& rank : last_attempt.ranks()) {
        text += fmt::format("\n{},", text_of(describe(rank, last_attempt)));
    }
    text.back() = '\n';
    return text + "]}\n";
}

} // namespace yasmin::job
