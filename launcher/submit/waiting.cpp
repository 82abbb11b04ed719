#include "launcher/submit/waiting.hpp"

#include "base/error.hpp"

namespace yasmin::submit {

using namespace std::chrono_literals;

JobState wait_for(const BatchSystem& system, const std::string& id,
                  const std::function<void(std::chrono::milliseconds)>& sleep) {
    constexpr auto kLongestOutage = 15min; // time enough to restart a controller
    constexpr auto kLongestNap = 2000ms;
    std::chrono::milliseconds pause = system.shortest_pause, nap = 50ms, outage{};
    JobState failed_part{.status = 0};
    for (;; pause = std::min(2 * pause, system.longest_pause)) {
        for (auto left = pause; left > 0ms; nap = std::min(nap * 5 / 4, kLongestNap)) {
            sleep(std::min(nap, left));
            left -= nap;
            const auto status = system.recorded_status ? system.recorded_status(id) : std::nullopt;
            if (status) return {"ended", status};
        }
        try {
            const JobState state = system.query(id);
            if (state.status) return state.status < failed_part.status ? failed_part : state;
            if (state.failed_status > failed_part.status)
                failed_part = {state.failed_words, state.failed_status};
            outage = 0ms;
        } catch (const Error& error) {
            outage += pause;
            if (outage > kLongestOutage) fail("lost track of job {}: {}", id, error.what());
        }
    }
}

} // namespace yasmin::submit
