#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "base/mapping.hpp"
#include "launcher/protocol/job_spec.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::agent {

/// Reads what this host's ranks print and sends it on in whole lines. Without credit it does not read,
/// so the pipes fill and the ranks wait.
class RankOutput {
public:
    using Send = std::function<void(const protocol::Output&)>;

    /// `on_drained` is called whenever the last open stream has ended.
    RankOutput(EventLoop& loop, std::int64_t credit, Send send, std::function<void()> on_drained);

    /// Returns the end for the rank to write to. An `interactive` rank's unfinished line is always shown.
    Fd open(int global_rank, protocol::Stream stream, const protocol::StreamSpec& spec, bool interactive);

    void add_credit(std::int64_t bytes);

    /// Sends what a rank has written so far, as far as the credit goes.
    void catch_up(int global_rank);

    /// No writer is waited for any more: a stream ends as soon as it is empty.
    void wind_down();

    bool drained() const { return sources_.empty(); }
    bool stalled() const { return credit_ <= 0; }
    std::int64_t bytes_read() const { return bytes_read_; }

private:
    using Key = std::pair<int, protocol::Stream>;

    struct Source {
        Fd fd;
        FdWatch watch;
        bool shared = true, interactive = false, enlarged = false;
        bool within_line = false; ///< What was sent last did not end its line.
        std::string tail;         ///< The start of a line, not yet sent.
        Millis tail_since{0};
        Millis small_read_at{0};
        int small_reads = 0; ///< Small reads at that time.
    };

    void on_readable(Key key);
    void resume_delayed();
    char* fresh_bytes() const;
    bool read(Key key);
    void cut(Key key, Source& source, std::string_view bytes);
    void emit(Key key, Source& source, std::string_view bytes, bool last = false);
    void emit_tail(Key key, Source& source);
    void close(Key key);
    void show_prompts();

    EventLoop& loop_;
    std::int64_t credit_, bytes_read_ = 0;
    Send send_;
    std::function<void()> on_drained_;
    std::map<Key, Source> sources_;
    std::set<Key> prompts_;   ///< Their tails are to be shown if they stay unfinished.
    std::vector<Key> parked_; ///< Readable, and waiting in turn for credit.
    std::vector<Key> delayed_;
    Timer prompt_timer_, delay_timer_;
    Mapping buffer_;
    int enlarged_pipes_ = 0;
    bool winding_down_ = false;
};

} // namespace yasmin::agent
