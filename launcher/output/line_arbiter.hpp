#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace yasmin::output {

/// Decides whose bytes go to one stream or file, so that no line holds the text of two writers.
///
/// Whole lines pass at once. An unfinished line, such as a prompt, is shown too, and its writer then owns
/// the stream: other lines wait for it to finish. If that takes too long, a newline cuts it short, and its
/// rest comes later as a line of its own. Does no I/O: what is to be written is appended to `out`.
class LineArbiter {
public:
    using Time = std::chrono::milliseconds;

    static constexpr Time kTimeout{2000};
    static constexpr std::size_t kMaxWaiting = 12 << 20;

    struct Text {
        int writer = 0;
        std::string_view prefix; ///< For the start of each line.
        std::string_view bytes;
        bool last = false;       ///< The writer has no more.
        bool may_prompt = false; ///< Somebody may be waiting to answer its unfinished lines.
    };

    void add(const Text& text, Time now, std::string& out);

    /// Call every so often while `waiting`.
    void tick(Time now, std::string& out);
    bool waiting() const { return !lines_.empty() || !unfinished_.empty(); }

    /// The user's typing has ended the line on the terminal.
    void line_was_ended(Time now, std::string& out);

    /// Gives up all that waits.
    void flush(std::string& out);

private:
    static constexpr int kNobody = INT32_MIN;

    struct Unfinished {
        std::string text;
        Time since{0};
        bool may_prompt = false, redraws = false;
    };

    std::string_view continue_open_line(const Text& text, Time now, std::string& out);
    std::string& place_for_lines(Time now, std::string& out);
    void measure_flood(std::size_t bytes, Time now);
    void end_abandoned_line(std::string& out);
    void close_open_line(std::string& out);
    bool must_cut(Time now) const;
    bool prompt_is_overdue(Time now) const;
    void choose_owner(bool by_force, Time now, std::string& out);

    int owner_ = kNobody;
    bool owner_yields_ = false; ///< A progress bar, or a line that was cut before: nobody waits for it.
    Time owner_since_{0};
    bool abandoned_ = false; ///< A writer ended within a line, and nothing has followed.
    std::string lines_;      ///< Whole lines that wait for the open line to end.
    Time lines_since_{0};
    std::map<int, Unfinished> unfinished_;
    std::size_t unfinished_bytes_ = 0;
    std::set<int> cut_;
    std::size_t recent_bytes_ = 0; ///< Of whole lines, since `recent_since_`.
    Time recent_since_{0}, busy_until_{0};
};

/// Appends `lines`, each of which ends in a newline, with `prefix` before each.
void append_prefixed(std::string& out, std::string_view prefix, std::string_view lines);

} // namespace yasmin::output
