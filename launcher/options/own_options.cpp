#include "launcher/options/own_options.hpp"

// clang-format off: App.hpp declares what the other two define
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
// clang-format on

#include "base/error.hpp"
#include "base/profile_report.hpp"
#include "base/text.hpp"
#include "hostfiles/host_list.hpp"
#include "launcher/options/placement_options.hpp"
#include "launcher/options/values.hpp"

namespace yasmin {
namespace {

constexpr const char* kUsage = R"(Starts a program's ranks on one host or many.

Usage: yrun [options] PROGRAM [ARGS...] [: [options] PROGRAM [ARGS...]]...

)";

constexpr const char* kExamples = R"(Examples:
  yrun -n 4 ./app                          four ranks on this machine
  yrun -f hosts -l ./app                   a rank in every slot, each line labelled
  yrun -H 'node[1-4]' --merge uname -r     one command on four hosts
  yrun -n 1 ./server : -n 8 ./worker       two programs in one job

The usual options of mpirun and mpiexec work too. Defaults come from
/etc/yasmin/yrun.yaml and ~/.config/yasmin/yrun.yaml.)";

class HelpFormatter final : public CLI::Formatter {
public:
    std::string make_usage(const CLI::App*, std::string) const override { return kUsage; }
    std::string make_group(std::string name, bool positional,
                           std::vector<const CLI::Option*> options) const override {
        return CLI::Formatter::make_group(std::move(name), positional, std::move(options))
            .substr(1); // one blank line is enough
    }
    std::string make_option_opts(const CLI::Option* option) const override {
        return option->get_expected_min() ? " " + option->get_type_name() : "";
    }
};

void append_list(std::string& list, const std::string& more) { list += (list.empty() ? "" : ",") + more; }

void append_variable(std::vector<std::string>& variables, const std::string& text) {
    for (std::string& assignment : parse_variable(text)) variables.push_back(std::move(assignment));
}

int count_of(const std::string& text, int least, int most) { return parse_count(text, least, most, text); }

} // namespace

OwnOptions::OwnOptions(Options& options) : options_(options), app_(std::make_unique<CLI::App>()) {
    app_->set_help_flag();
    app_->formatter(std::make_shared<HelpFormatter>());
    app_->get_formatter()->column_width(33);
    app_->footer(kExamples);
    declare_hosts();
    declare_placement();
    declare_environment();
    declare_streams();
    declare_failure_handling();
    declare_the_rest();
    declare_unlisted();
}

OwnOptions::~OwnOptions() = default;

template <class Setter>
void OwnOptions::value(const char* names, const char* kind, const char* help, Setter set) {
    const auto take = [set](const CLI::results_t& values) {
        if (values.back().empty()) fail("a value is needed");
        set(values.back());
        return true;
    };
    app_->add_option(names, take, help)->type_name(kind)->group(group_)->trigger_on_parse();
}

void OwnOptions::flag(const char* names, const char* help, bool& setting) {
    app_->add_flag_function(
            names, [&setting](std::int64_t count) { setting = count > 0; }, help)
        ->group(group_);
}

void OwnOptions::declare_hosts() {
    group_ = "Ranks and hosts";
    value("-n,--ranks", "N", "how many ranks (default: one in every slot)",
          [this](const std::string& text) { program().ranks = count_of(text, 1, kMaxRanks); });
    value("-f,--hostfile", "FILE", "hosts in any dialect, or YAML; - is standard input",
          [this](const std::string& path) {
              if (!hosts().file.empty() && hosts().file != path)
                  fail("a job or a program takes one hostfile");
              hosts().file = path;
          });
    value("-H,--hosts", "LIST", "such as node[1-4]:2,node9",
          [this](const std::string& list) { append_list(hosts().list, list); });
    app_->add_flag_function(
            "--booted", [this](std::int64_t count) { hosts().booted = count > 0; },
            "the hosts of `yasmin boot`")
        ->group(group_);
    value("--exclude", "LIST", "leave these hosts out",
          [this](const std::string& list) { append_list(options_.excluded_hosts, list); });
    value("--ppn", "N|cores", "slots on every host", [this](const std::string& text) {
        options_.slots_per_host = text == "cores" ? Options::kSlotPerCore : count_of(text, 1, kMaxRanks);
    });
    flag("--oversubscribe", "allow more ranks than an allocation has slots", options_.oversubscribe);
}

void OwnOptions::declare_placement() {
    group_ = "Placement";
    value("--map-by", "WHAT", "slot, node, seq, socket, numa or ppr:N:socket",
          [this](const std::string& text) { read_mapping(text, options_); });
    value("--bind-to", "WHAT", "hwthread, core, cache, numa, socket or none",
          [this](const std::string& text) { read_binding(text, options_); });
    value("--cpus-per-rank", "N", "bind each rank to N cores of its own", [this](const std::string& text) {
        options_.placement.cpus_per_rank = count_of(text, 1, kMaxCpus);
    });
    value("--gpus-per-rank", "N", "give each rank N GPUs near its cores", [this](const std::string& text) {
        options_.placement.gpus_per_rank = count_of(text, 0, kMaxCpus);
    });
    value("--rankfile", "FILE", "each rank's host and cores, as for Open MPI",
          [this](const std::string& path) { options_.rankfile = path; });
    flag("--report-bindings", "show what each rank got", options_.placement.report);
}

void OwnOptions::declare_environment() {
    group_ = "Environment";
    value("-x,--environment", "NAME[=VALUE]", "set a variable", [this](const std::string& text) {
        append_variable(in_first_program() ? options_.variables : program().variables, text);
    });
    flag("--clean-env", "pass on only the variables set with -x", options_.clean_environment);
    flag("--torch-env", "also set RANK, WORLD_SIZE, MASTER_ADDR and so on", options_.torch_environment);
    value("--wdir", "DIR", "working directory (default: this one)", [this](const std::string& path) {
        (in_first_program() ? options_.directory : program().directory) = path;
    });
}

void OwnOptions::declare_streams() {
    group_ = "Input and output";
    value("--stdin", "RANK|all|none", "who reads standard input (default: 0)",
          [this](const std::string& text) {
              options_.stdin_rank = text == "all"    ? Options::kAllRanks
                                    : text == "none" ? Options::kNoRank
                                                     : count_of(text, 0, kMaxRanks - 1);
          });
    flag("-l,--label", "start each line with [RANK]", options_.output.label);
    flag("--timestamp", "start each line with the time", options_.output.timestamp);
    flag("--merge", "show identical output once", options_.output.merge);
    flag("--by-host", "label lines and merged output by host, not rank", options_.output.by_host);
    value("-o,--stdout", "PATTERN", "output to files: %r rank, %h host, %j job",
          [this](const std::string& pattern) { options_.output.stdout_pattern = pattern; });
    value("-e,--stderr", "PATTERN", "the same for standard error",
          [this](const std::string& pattern) { options_.output.stderr_pattern = pattern; });
    flag("--append", "add to those files, and do not empty them first", options_.output.append);
}

void OwnOptions::declare_failure_handling() {
    group_ = "Timeouts and failures";
    value("--timeout", "TIME", "show stack traces and end the job after 90s, 1h30m...",
          [this](const std::string& text) { options_.timeout = parse_duration(text); });
    value("--grace", "TIME", "from SIGTERM to SIGKILL (default: 10s)",
          [this](const std::string& text) { options_.grace = parse_duration(text); });
    value("--host-timeout", "TIME", "give up on a silent host (default: 16s)",
          [this](const std::string& text) { options_.host_timeout = parse_duration(text); });
    flag("--keep-going", "let the others run on when a rank or host fails", options_.keep_going);
    value("--restarts", "N", "rerun a failed job up to N times",
          [this](const std::string& text) { options_.restarts = count_of(text, 0, 1'000'000); });
    value("--summary", "FILE", "each rank's status, times and memory, as JSON",
          [this](const std::string& path) { options_.summary_file = path; });
}

void OwnOptions::declare_the_rest() {
    group_ = "Debugging";
    value("--gdb", "RANKS", "debug these ranks, as in 0,5; several share a tmux",
          [this](const std::string& text) {
              constexpr std::size_t kMaxPanes = 16;
              options_.debug.gdb_ranks = parse_ranks(text, kMaxPanes);
              options_.debug.terminal_type =
                  options_.debug.gdb_ranks.size() > 1 ? "screen" : variable("TERM");
          });
    value("--profile", "FILE.html", "find out why the job is slow, and write a report",
          [this](const std::string& path) {
              ProfileReport::check_name(path);
              options_.debug.profile_file = path;
          });
    flag("--no-backtrace", "preload nothing into ranks; a crash gets no backtrace",
         options_.debug.no_backtrace);

    group_ = "Reaching hosts";
    value("--via", "HOW", "libssh, ssh, rsh, slurm, pbs, lsf or sge", [this](const std::string& text) {
        const Words ways = {"libssh", "ssh", "rsh", "slurm", "pbs", "lsf", "sge", "auto"};
        if (std::find(ways.begin(), ways.end(), text) == ways.end()) {
            fail("{} is not one of {}", in_quotes(text), joined(ways, ", "));
        }
        options_.via = text == "auto" ? "" : text;
    });
    value("--ssh-option", "KEY=VALUE", "as for ssh -o", [this](const std::string& text) {
        // ssh keeps the first value that it is given for a key.
        options_.ssh_options.insert(options_.ssh_options.begin() + ssh_options_in_layer_++,
                                    checked_ssh_option(text));
    });
    flag("--stage", "carry the program and its libraries to the hosts", options_.stage);

    group_ = "Information";
    flag("--dry-run", "print where each rank would run; start nothing", options_.dry_run);
    app_->add_flag_function(
            "-v,--verbose",
            [this](std::int64_t count) { options_.verbosity = count > 0 ? options_.verbosity + 1 : 0; },
            "log what is done to which host")
        ->group(group_);
    app_->add_flag_callback(
            "-h,--help", [this] { options_.reply = app_->help(); }, "this text")
        ->group(group_);
    app_->add_flag_callback(
            "-V,--version", [this] { options_.reply = "yrun (Yasmin) " YASMIN_VERSION "\n"; }, "the version")
        ->group(group_);
}

/// What other launchers' options turn into, and what yrun asks of itself.
void OwnOptions::declare_unlisted() {
    group_ = "";
    value("--job-variable", "", "",
          [this](const std::string& text) { append_variable(options_.variables, text); });
    value("--program-variable", "", "",
          [this](const std::string& text) { append_variable(program().variables, text); });
    value("--program-clean-env", "", "",
          [this](const std::string& text) { program().clean_environment = parse_switch(text); });
    value("--job-wdir", "", "", [this](const std::string& path) { options_.directory = path; });
    value("--program-wdir", "", "", [this](const std::string& path) { program().directory = path; });
    value("--program-hosts", "", "",
          [this](const std::string& list) { append_list(program().hosts.list, list); });
    value("--default-hostfile", "", "",
          [this](const std::string& path) { options_.default_hosts = {.file = path}; });
    value("--rank-by", "", "", [this](const std::string& text) { read_numbering(text, options_); });
    value("--count-objects", "", "", [this](const std::string& level) {
        options_.reply = fmt::format("{}\n", count_objects(parse_level(level)));
    });
}

std::optional<int> OwnOptions::arity(const std::string& name) const {
    const CLI::Option* option = app_->get_option_no_throw(with_dashes(name));
    if (!option) return std::nullopt;
    return option->get_expected_min();
}

void OwnOptions::apply(Words words) {
    std::reverse(words.begin(), words.end()); // the order that CLI11 takes
    try {
        app_->parse(std::move(words));
    } catch (const std::logic_error&) { // how CLI11 2.1 reports a flag's bad value
        fail("the value must be true or false");
    } catch (const CLI::Error& error) {
        fail("{}", error.what());
    }
}

void OwnOptions::start_layer() {
    if (options_.hosts.given()) options_.default_hosts = std::exchange(options_.hosts, {});
    ssh_options_in_layer_ = 0;
}

} // namespace yasmin
