#include "launcher/submit/commands.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "hostfiles/host_list.hpp"
#include "hostfiles/text_file.hpp"
#include "launcher/options/options.hpp"
#include "launcher/options/values.hpp"
#include "launcher/programs/installation.hpp"
#include "launcher/submit/values.hpp"
#include "launcher/submit/waiting.hpp"

namespace yasmin::submit {
namespace {

/// What all three commands start from.
class CommandLine : public CLI::App {
public:
    CommandLine(const char* description, const char* name) : CLI::App(description, name) {
        add_option("--to", manager_, "slurm or ccs; default: the one that is installed")
            ->type_name("MANAGER");
    }

    /// False if the user only wanted help.
    bool read(int argc, const char* const* argv) {
        try {
            parse(argc, argv);
            return true;
        } catch (const CLI::CallForHelp&) {
            fmt::print("{}", help());
            return false;
        } catch (const CLI::ParseError& error) {
            fail("{}; see {} --help", error.what(), get_name());
        }
    }

    CLI::Option* value(const char* names, const char* type, const char* help,
                       const std::function<void(const std::string&)>& take) {
        return add_option_function<std::string>(names, take, help)->type_name(type);
    }

    void count(const char* names, int& target, const char* help) {
        value(names, "N", help, [&target, names](const std::string& text) {
            target = parse_count(text, 1, kMaxRanks, fmt::format("{} {}", split(names, ",").back(), text));
        });
    }

    const BatchSystem& system() const { return choose_batch_system(manager_); }

private:
    std::string manager_;
};

const std::string& checked_id(const std::string& id) {
    if (!is_job_id(id)) fail("{} is not a job id", in_quotes(id));
    return id;
}

/// Absolute, and in a folder that exists: a manager would take the job and fail it without a word.
std::string output_pattern(const std::string& pattern, const std::string& directory) {
    const std::string folder = pattern.substr(0, pattern.rfind('/') + 1);
    if (!folder.empty() && !contains(folder, "%") && ::access(folder.c_str(), F_OK) != 0) {
        fail_errno(fmt::format("cannot write to {}", in_quotes(pattern)));
    }
    if (pattern.starts_with('/')) return pattern;
    std::string absolute;
    for (const char letter : directory) absolute.append(letter == '%' ? 2 : 1, letter);
    return absolute + '/' + pattern;
}

void add_job_options(CommandLine& line, BatchJob& job) {
    using Text = const std::string&;
    line.count("--nodes", job.nodes, "Nodes");
    line.count("--ppn", job.ranks_per_node, "Ranks on each node");
    line.count("-n,--ranks", job.ranks, "Ranks in all");
    line.count("--cpus-per-rank", job.cpus_per_rank, "CPUs for each rank");
    line.count("--gpus-per-rank", job.gpus_per_rank, "GPUs for each rank");
    line.value("--mem", "SIZE", "Memory on each node, such as 4G",
               [&](Text text) { job.megabytes_per_node = parse_memory(text); });
    line.add_flag("--exclusive", job.exclusive, "Take whole nodes");
    line.value("--time", "TIME", "Time limit, such as 10m, 2h or 01:30:00",
               [&](Text text) { job.time = std::chrono::ceil<std::chrono::seconds>(parse_duration(text)); });
    line.value("--signal", "SIGNAL[@TIME]", "Warn the ranks before the time limit, such as USR1@5m",
               [&](Text text) { job.warning = parse_warning(text); });
    line.value("--name", "NAME", "Default: the program's", [&](Text text) { job.name = text; });
    line.value("--account", "NAME", "Account or group to charge", [&](Text text) { job.account = text; });
    line.value("--partition", "NAME", "Partition, or several with commas",
               [&](Text text) { job.partition = text; });
    line.value("--qos", "NAME", "Quality of service", [&](Text text) { job.qos = text; });
    line.value("--constraint", "FEATURES", "Features that the nodes must have",
               [&](Text text) { job.constraint = text; });
    line.value("--reservation", "NAME", "Reservation to run in", [&](Text text) { job.reservation = text; });
    line.value("-o,--stdout", "FILE", "Output; %j is the job's id, %a its array index",
               [&](Text text) { job.output = output_pattern(text, job.directory); });
    line.value("-e,--stderr", "FILE", "Errors; default: with the output",
               [&](Text text) { job.errors = output_pattern(text, job.directory); });
    line.add_flag("--append", job.append, "Add to those files");
    line.value("--array", "RANGE", "Run once for each index, such as 1-9:2; with %N, N at a time",
               [&](Text text) { job.array = parse_array(text); });
    line.add_option("--pass", job.passed_on, "One more argument for sbatch or ccsalloc")
        ->type_name("WORD")
        ->allow_extra_args(false);
}

std::vector<std::string> yrun_command(const BatchJob& job, const std::vector<std::string>& options,
                                      const std::vector<std::string>& program) {
    std::vector<std::string> words{own_yrun()};
    if (job.ranks) words.insert(words.end(), {"-n", std::to_string(job.ranks)});
    if (job.cpus_per_rank) words.insert(words.end(), {"--cpus-per-rank", std::to_string(job.cpus_per_rank)});
    if (job.gpus_per_rank) words.insert(words.end(), {"--gpus-per-rank", std::to_string(job.gpus_per_rank)});
    words.insert(words.end(), options.begin(), options.end());
    words.emplace_back("--");
    words.insert(words.end(), program.begin(), program.end());
    return words;
}

/// Reads the command as yrun will, so that a mistake costs no time in the queue.
Options checked_by_yrun(const std::vector<std::string>& command, const std::vector<std::string>& program) {
    return with_origin("--yrun", [&] {
        Options options = parse_command_line(static_cast<int>(command.size()), c_strings(command).data());
        if (!options.reply.empty()) fail("with these options, yrun would run nothing");
        if (options.programs.back().argv != program) {
            fail("{} would be the program; an option and its value each take a --yrun of their own",
                 in_quotes(options.programs.back().argv[0]));
        }
        return options;
    });
}

int wait_and_report(const BatchSystem& system, const std::string& id) {
    const JobState state = wait_for(system, id, [](auto time) { std::this_thread::sleep_for(time); });
    if (state.status != 0)
        fmt::print(stderr, "yasmin: job {}: {}, status {}\n", id, state.words, *state.status);
    return *state.status;
}

} // namespace

int submit_command(int argc, const char* const* argv) {
    CommandLine line("Submits a batch job that runs the program after -- under yrun, and prints its id.",
                     "yasmin submit");
    BatchJob job{.directory = current_directory()};
    std::vector<std::string> yrun_options;
    bool wait = false, dry_run = false;
    add_job_options(line, job);
    line.add_option("--yrun", yrun_options, "One more argument for yrun")
        ->type_name("WORD")
        ->allow_extra_args(false);
    line.add_flag("--wait", wait, "Wait for the job, and exit with its status");
    line.add_flag("--dry-run", dry_run, "Print the script and submit nothing");
    line.footer("Example:\n  yasmin submit --nodes 4 --ppn 16 --time 2h -o run-%j.out -- ./app input");

    // The program's words never meet the parser.
    const auto* dashes = std::find(argv, argv + argc, std::string_view("--"));
    if (!line.read(static_cast<int>(dashes - argv), argv)) return 0;
    if (argv + argc - dashes < 2) fail("name the program last, as in: yasmin submit --nodes 2 -- ./app");
    const std::vector<std::string> program(dashes + 1, argv + argc);
    if (job.nodes && job.ranks_per_node && job.ranks > static_cast<long>(job.nodes) * job.ranks_per_node) {
        fail("{} ranks do not fit --nodes {} --ppn {}", job.ranks, job.nodes, job.ranks_per_node);
    }
    if (job.warning && job.time.count() && job.warning->lead >= job.time)
        fail("--signal would come {} s before the end of a job of {} s", job.warning->lead.count(),
             job.time.count());
    if (job.name.empty()) job.name = base_name(program[0]);
    job.command = yrun_command(job, yrun_options, program);
    const std::string via = checked_by_yrun(job.command, program).via;

    const BatchSystem& system = line.system();
    // Ranks that were started in another way are in no step, which is what the manager signals.
    if (job.warning && !via.empty() && via != system.name) job.warning->through_yrun = true;
    if (dry_run) {
        fmt::print("{}", system.script(job));
        return 0;
    }
    const std::string id = system.submit(job);
    fmt::print("{}\n", id);
    std::fflush(stdout);
    return wait ? wait_and_report(system, id) : 0;
}

int query_command(int argc, const char* const* argv) {
    CommandLine line("Prints a batch job's state, and its exit status once it has ended.", "yasmin query");
    std::string id;
    line.add_option("ID", id, "As printed by yasmin submit")->required();
    if (!line.read(argc, argv)) return 0;
    const JobState state = line.system().query(checked_id(id));
    fmt::print("{}{}\n", state.words, state.status ? fmt::format(" {}", *state.status) : "");
    return 0;
}

int cancel_command(int argc, const char* const* argv) {
    CommandLine line("Ends batch jobs, whether they run or wait.", "yasmin cancel");
    std::vector<std::string> ids;
    line.add_option("ID", ids, "As printed by yasmin submit")->required();
    if (!line.read(argc, argv)) return 0;
    for (const std::string& id : ids) line.system().cancel(checked_id(id));
    return 0;
}

} // namespace yasmin::submit
