// Cuts the command line into options and programs, and hands each option on under yrun's name for it.

#include <algorithm>
#include <deque>
#include <tuple>

#include "base/text.hpp"
#include "hostfiles/text_file.hpp"
#include "launcher/options/defaults.hpp"

namespace yasmin {
namespace {

class CommandLine {
public:
    CommandLine(int argc, const char* const* argv, Options& options)
        : words_(argv + 1, argv + argc), options_(options), own_(options) {}

    void read() {
        if (!words_.empty() && words_.front() == "--no-defaults") {
            take();
        } else {
            apply_defaults(own_, options_.personality);
        }
        for (;;) {
            const bool literal = read_options();
            if (!options_.reply.empty()) return;
            std::vector<std::string>& argv = options_.programs.back().argv;
            while (!words_.empty() && (literal || words_.front() != ":")) argv.push_back(take());
            if (argv.empty()) {
                fail("{}; yrun --help shows the usage",
                     options_.programs.size() > 1 ? "no program after \":\"" : "no program to run");
            }
            if (argv[0].empty()) fail("the program's name is empty");
            if (words_.empty()) return;
            take();
            options_.programs.emplace_back();
        }
    }

private:
    std::string take() {
        std::string word = std::move(words_.front());
        words_.pop_front();
        return word;
    }

    /// What cannot differ between the programs of a job.
    auto job_wide() const {
        Placement placement = options_.placement;
        placement.report = false;
        return std::tuple(placement, options_.numbering, options_.slots_per_host, options_.clean_environment,
                          options_.excluded_hosts, options_.rank_per_line, options_.rankfile);
    }

    /// Returns whether "--" ended them.
    bool read_options() {
        while (options_.reply.empty() && !words_.empty() && words_.front().size() > 1 &&
               words_.front()[0] == '-') {
            const std::string word = take();
            if (word == "--") return true;
            options_.programs.size() > 1 ? read_later_option(word) : read_option(word);
        }
        return false;
    }

    /// After a colon, a number of CPUs is that program's own, however it is spelt.
    void read_later_option(const std::string& word) {
        Placement& placement = options_.placement;
        const Placement of_job = placement;
        const auto before = job_wide();
        placement.cpus_per_rank = 0;
        read_option(word);
        if (const int cpus = std::exchange(placement.cpus_per_rank, of_job.cpus_per_rank)) {
            options_.programs.back().cpus_per_rank = cpus;
            // "slot:PE=2" and "core:2" say no more than the number does.
            const auto is_implied = [](Level level) {
                return level == Level::kNone || level == Level::kCore;
            };
            if (of_job.map_by == Level::kUnset && is_implied(placement.map_by))
                placement.map_by = Level::kUnset;
            if (of_job.bind_to == Level::kUnset && placement.bind_to == Level::kCore)
                placement.bind_to = Level::kUnset;
        }
        if (job_wide() != before)
            fail("{}: applies to the whole job, so it goes before the first program", word);
    }

    void read_option(const std::string& word) {
        const std::size_t equals = word.find('=');
        const std::string spelling = word.substr(0, equals);
        const std::string name = spelling.substr(spelling.starts_with("--") ? 2 : 1);
        const std::optional<std::string> attached =
            equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1));

        if (name == "app" || name == "configfile") return read_programs(values(spelling, attached, 1)[0]);
        if (const ForeignOption* foreign = find_foreign_option(spelling, options_.personality)) {
            if (foreign->is_refused()) with_origin(spelling, [&] { foreign->translate({}); });
            const Words given = values(spelling, attached, foreign->arity);
            return with_origin(spelling, [&] { own_.apply(foreign->translate(given)); });
        }
        const std::optional<int> arity = own_.arity(name);
        if (!arity) return read_short_forms(word);
        Words words = {with_dashes(name)};
        if (*arity == 0 && attached && name.size() > 1) {
            words[0] += "=" + *attached;
        } else {
            for (std::string& value : values(spelling, attached, *arity)) words.push_back(std::move(value));
        }
        with_origin(spelling, [&] { own_.apply(std::move(words)); });
    }

    /// "-n4" and "-lv". Nothing else is taken apart: "-output-dir" must not become "-o utput-dir".
    void read_short_forms(const std::string& word) {
        const std::size_t digits = word.find_last_not_of("0123456789") + 1;
        const std::string stem = word.substr(0, digits);
        if (digits < word.size() && (stem == "-n" || stem == "-np" || stem == "-N" || stem == "-c")) {
            words_.insert(words_.begin(), {stem, word.substr(digits)});
        } else if (word.find_first_not_of("lv", 1) == std::string::npos) {
            for (const char letter : word.substr(1)) own_.apply({std::string{'-', letter}});
        } else {
            fail("unknown option {}; yrun --help lists the options", in_quotes(word));
        }
    }

    /// An option that takes a key and a value also takes them as one word, KEY=VALUE.
    Words values(const std::string& spelling, const std::optional<std::string>& attached, int arity) {
        if (attached && arity == 0) fail("{}: takes no value", spelling);
        if (attached) words_.push_front(*attached);
        Words taken;
        while (std::ssize(taken) < arity) {
            if (words_.empty())
                fail("{}: {}", spelling, arity == 1 ? "a value is needed" : "a name and a value are needed");
            const std::string word = take();
            const std::size_t equals = arity == 2 && taken.empty() ? word.find('=') : std::string::npos;
            taken.push_back(word.substr(0, equals));
            if (equals != std::string::npos) taken.push_back(word.substr(equals + 1));
        }
        return taken;
    }

    /// A file with what would stand between colons, one program on each line.
    void read_programs(const std::string& path) {
        if (std::exchange(has_read_programs_, true)) fail("{}: a job takes one file of programs", path);
        if (!words_.empty() && !words_.front().starts_with('-'))
            fail("{}: the programs must all be in this file", path);
        const std::string text = plain_text(read_text_file(path), path);
        bool first = true;
        for (const std::string_view line : split(text, "\n")) {
            if (trimmed(line).empty() || trimmed(line).starts_with('#')) continue;
            if (!std::exchange(first, false)) words_.emplace_back(":");
            for (const std::string_view word : split(line)) {
                if (word.starts_with('#')) break;
                words_.emplace_back(word);
            }
        }
    }

    std::deque<std::string> words_;
    Options& options_;
    OwnOptions own_;
    bool has_read_programs_ = false;
};

/// Afterwards the job's setting holds only if all programs share it, and otherwise each has its own.
void settle_clean_environment(Options& options) {
    const auto is_clean = [of_job = options.clean_environment](const ProgramOptions& program) {
        return program.clean_environment.value_or(of_job);
    };
    options.clean_environment = std::ranges::all_of(options.programs, is_clean);
    for (ProgramOptions& program : options.programs)
        program.clean_environment = is_clean(program) && !options.clean_environment;
}

} // namespace

Options parse_command_line(int argc, const char* const* argv) {
    Options options{.personality = personality_of(argv[0])};
    options.programs.emplace_back();
    CommandLine(argc, argv, options).read();
    settle_clean_environment(options);
    // Ranks that were not bound would run on the others' cores.
    if (std::ranges::any_of(options.programs, &ProgramOptions::cpus_per_rank))
        options.placement.cpus_per_rank = std::max(options.placement.cpus_per_rank, 1);
    options.placement.overload_allowed |= options.oversubscribe;
    return options;
}

} // namespace yasmin
