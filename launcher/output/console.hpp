#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "launcher/options/options.hpp"
#include "launcher/output/line_arbiter.hpp"
#include "launcher/output/merger.hpp"
#include "launcher/output/writer.hpp"
#include "launcher/protocol/job_spec.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::output {

/// Where the ranks' output and yrun's own messages end up: its standard streams, or files.
class Console {
public:
    struct Handlers {
        /// `congested` or `drained` may have changed.
        std::function<void()> progressed;
        std::function<void(const std::string& message)> failed;
        /// Whoever read standard output or error has gone, as `head` does.
        std::function<void()> reader_gone;
    };

    Console(EventLoop& loop, OutputOptions options, std::string job, Handlers handlers);

    /// How agents must gather the output of a job of `size` ranks.
    protocol::StreamsSpec streams(int size) const;

    /// Creates the rank's files, unless an earlier attempt has. Throws if it cannot.
    void add_rank(int global_rank, std::string name, const std::string& host, bool may_prompt);

    /// For a job that was planned again and now has `size` ranks: removes the empty files and folders that
    /// were created for the earlier plan alone.
    void remove_unused_files(int size);

    void write(const protocol::Output& output);

    /// One of yrun's own messages.
    void say(std::string_view message);

    /// Shows a passing message, if standard error is a terminal. Anything else wipes it.
    void show_status(std::string_view message);

    /// The user has typed a line on the terminal.
    void line_was_typed();

    /// No more output of this attempt will come: writes all that was held back.
    void flush();
    void close_files();

    /// Enough output is waiting: the ranks should be held up.
    bool congested() const { return !inbox_.empty(); }
    bool drained() const;
    std::uint64_t bytes_written() const;

private:
    struct Sink {
        std::shared_ptr<Target> target;
        Writer* writer;
        LineArbiter arbiter;
        bool is_pipe = false, is_terminal = false, used = false;
    };
    struct Rank {
        std::string label; ///< Its number, or its host.
        std::array<Sink*, 2> sinks{};
        bool may_prompt = false;
    };

    Writer::Handlers writer_handlers();
    Sink& standard_sink(int fd, const char* name, Writer& writer);
    Sink* file_sink(const std::string& path);
    Sink* open_file_sink(const std::string& path);
    std::string heading(const std::vector<int>& ranks) const;
    void deliver(const protocol::Output& output);
    void arbitrate(Sink& sink, const std::function<void(std::string&)>& step);
    std::size_t backlog() const;
    bool writers_full() const;
    void pump();
    void tick();
    void check_readers();

    OutputOptions options_;
    std::string job_;
    Handlers handlers_;
    Writer out_writer_, err_writer_, file_writer_;
    std::deque<Sink> sinks_;
    Sink *out_, *err_; ///< The same if both lead to one place.
    std::map<std::string, Sink*> files_;
    std::vector<std::string> created_; ///< The files and folders that were not there before.
    std::vector<Rank> ranks_;
    std::optional<Merger> merger_;
    std::deque<protocol::StoredOutput> inbox_; ///< Waits for room in the writers.
    std::set<Sink*> waiting_;
    Timer ticker_, reader_checker_;
    int checks_without_reader_ = 0;
    bool flush_due_ = false, status_shown_ = false;
};

} // namespace yasmin::output
