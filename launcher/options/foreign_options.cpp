#include "launcher/options/foreign_options.hpp"

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

Words for_each_name(const char* option, const std::string& names) {
    Words words;
    for (const std::string_view name : split(names, ","))
        words.insert(words.end(), {option, std::string(name)});
    return words;
}

Words export_names(const Words& values) {
    if (values[0].find('=') != std::string::npos) return {"--environment", values[0]};
    return for_each_name("--environment", values[0]);
}

Words only_these_variables(const Words& values) {
    Words words = for_each_name("--job-variable", values[0]);
    words.emplace_back("--clean-env");
    return words;
}

Words only_these_for_program(const Words& values) {
    Words words = for_each_name("--program-variable", values[0]);
    words.insert(words.end(), {"--program-clean-env", "true"});
    return words;
}

Words launcher(const Words& values) {
    if (values[0] == "fork" || values[0] == "user") return {};
    if (values[0] == "blaunch") return {"--via", "lsf"};
    return {"--via", values[0] == "pbsdsh" ? "pbs" : values[0]};
}

/// As HPE's PALS means it.
Words cpu_binding(const Words& values) {
    const std::string name =
        values[0].starts_with("verbose,") ? values[0].substr(values[0].find(',') + 1) : values[0];
    if (name.find(':') != std::string::npos)
        fail("lists of CPUs are not supported; use --bind-to and --cpus-per-rank");
    const bool threads = name == "depth" || name == "thread";
    return {"--bind-to", (threads ? "hwthread" : name) + (name == values[0] ? "" : ":report")};
}

/// An assignment that puts the folder before those in the caller's variable.
std::string in_front(const std::string& name, const std::string& folder) {
    const std::string_view rest = variable(name);
    return fmt::format("{}={}{}{}", name, folder, rest.empty() ? "" : ":", rest);
}

Words installation_prefix(const Words& values) {
    return {"--job-variable", in_front("PATH", values[0] + "/bin"), "--job-variable",
            in_front("LD_LIBRARY_PATH", values[0] + "/lib")};
}

Words search_path(const Words& values) { return {"--program-variable", in_front("PATH", values[0])}; }

Words line_prefix(const Words& values) {
    if (values[0] != "[%r] ") fail("not supported; use -l for the rank and --timestamp for the time");
    return {"--label"};
}

Words output_directives(const Words& values) {
    Words words;
    const std::string directives = lowercase(values[0]);
    for (const std::string_view directive : split(directives, ",")) {
        if (directive != "tag" && directive != "rank" && directive != "timestamp") {
            fail("only tag and timestamp are supported; use -o PATTERN for files");
        }
        words.emplace_back(directive == "timestamp" ? "--timestamp" : "--label");
    }
    return words;
}

Words display_directives(const Words& values) {
    const std::string directives = lowercase(values[0]);
    for (const std::string_view directive : split(directives, ",")) {
        if (!directive.starts_with("bind") && directive != "map") fail("use --report-bindings or --dry-run");
    }
    return {"--report-bindings"};
}

/// Under every name.
constexpr ForeignOption kEverywhere[] = {
    // Ranks and hosts
    {"np ntasks", 1, "--ranks $1"},
    {"machinefile machine", 1, "--hostfile $1"},
    {"host", 1, "--program-hosts $1"},
    {"hostlist nodelist", 1, "--hosts $1"},
    {"npernode perhost grr ntasks-per-node nproc-per-node nproc_per_node", 1, "--ppn $1"},
    {"pernode", 0, "--ppn 1"},
    {"nolocal", 0, "--map-by :nolocal"},
    {"nooversubscribe", 0, "--map-by :nooversubscribe"},
    {"N", 0,
     "!means hosts to srun and ranks per host to mpirun; use --ppn N for ranks per host, -H for hosts"},
    {"c", 0, "!means CPUs per rank to srun and ranks to mpirun; use --cpus-per-rank N or -n N"},
    {"nodes nnodes", 0, "!not supported; use -n N with --ppn N, or name the hosts with -H"},
    {"usize", 0, "!not supported; the universe is the slots of the hosts, so use --ppn N"},
    {"soft arch", 0, "!not supported; use -n N and -H LIST"},

    // Placement
    {"bynode rr", 0, "--map-by node"},
    {"byslot", 0, "--map-by slot"},
    {"bycore", 0, "--map-by core"},
    {"bysocket", 0, "--map-by socket"},
    {"npersocket", 1, "--map-by ppr:$1:socket"},
    {"ppr", 1, "--map-by ppr:$1"},
    {"bind-to-core", 0, "--bind-to core"},
    {"bind-to-socket", 0, "--bind-to socket"},
    {"bind-to-none", 0, "--bind-to none"},
    {"cpus-per-proc cpus-per-task depth", 1, "--cpus-per-rank $1"},
    {"gpus-per-proc gpus-per-task", 1, "--gpus-per-rank $1"},
    {"use-hwthread-cpus", 0, "--map-by :hwtcpus"},
    {"print-rank-map display-map display-devel-map", 0, "--report-bindings"},
    {"display", 1, "", display_directives},
    {"do-not-launch", 0, "--dry-run"},
    {"cpu-bind cpu_bind", 1, "", cpu_binding},
    {"rf", 1, "--rankfile $1"},
    {"binding slot-list", 0, "!not supported; use --map-by, --bind-to and --cpus-per-rank, or --rankfile"},
    {"cpu-set cpu-list", 0, "!not supported; start yrun under taskset, and use --bind-to"},
    {"membind mem-bind", 0, "!not supported; use --bind-to numa, or start the program under numactl"},
    {"loadbalance distribution", 0, "!not supported; use --map-by node or --ppn N"},
    {"d", 0, "!means CPUs per rank to aprun and debugging to mpirun; use --cpus-per-rank N or -v"},

    // Environment
    {"genv", 2, "--job-variable $1=$2"},
    {"env", 2, "--program-variable $1=$2"},
    {"genvall", 0, "--clean-env=false"},
    {"genvnone", 0, "--clean-env"},
    {"genvlist", 1, "", only_these_variables},
    {"envall", 0, "--program-clean-env false"},
    {"envnone", 0, "--program-clean-env true"},
    {"envlist", 1, "", only_these_for_program},
    {"mca gmca omca gomca prtemca", 2, "", translate_mca},
    {"pmixmca gpmixmca", 2, "--job-variable PMIX_MCA_$1=$2"},
    {"prefix", 1, "", installation_prefix},
    {"iface", 1, "--job-variable YASMIN_INTERFACES=$1 --job-variable MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE=$1"},
    {"-wdir wd", 1, "--program-wdir $1"},
    {"gwdir", 1, "--job-wdir $1"},
    {"chdir", 1, "--wdir $1"},
    {"export genvexcl envexcl", 0,
     "!not supported; ranks get your environment, or use --clean-env with -x NAME"},
    {"path", 1, "", search_path},
    {"gpath", 0, "!not supported; use -x PATH=..., or give the program's full path"},
    {"tune am", 0, "!not supported; use --mca KEY VALUE and -x NAME=VALUE"},

    // Input, output and endings
    {"tag-output prepend-rank", 0, "--label"},
    {"prepend-pattern", 1, "", line_prefix},
    {"timestamp-output prepend-timestamp", 0, "--timestamp"},
    {"outfile-pattern outfile", 1, "--stdout $1"},
    {"errfile-pattern errfile", 1, "--stderr $1"},
    {"output", 0, "!means a file to srun and a format to mpirun; use -o PATTERN, -l or --timestamp"},
    {"output-filename output-directory", 0, "!not supported; use -o DIR/out.%r and -e DIR/err.%r"},
    {"error", 0, "!not supported; use -e PATTERN"},
    {"merge-stderr-to-stdout", 0, "!not supported; use the shell's 2>&1"},
    {"xml xml-file xterm", 0, "!not supported; use -l, -o PATTERN or --summary FILE"},
    {"s", 0, "!means standard input to Intel MPI and staging to mpirun; use --stdin RANK or --stage"},
    {"disable-auto-cleanup enable-recovery continuous", 0, "--keep-going"},
    {"max-restarts", 0, "!restarts single ranks elsewhere; use --restarts N, which reruns the whole job"},
    {"print-all-exitcodes", 0, "!not supported; use --summary FILE"},
    {"time", 0, "!counts minutes in srun; use --timeout 10m"},

    // Reaching hosts
    {"launcher bootstrap", 1, "", launcher},
    {"launcher-exec bootstrap-exec r rsh", 1, "", translate_remote_shell},
    {"bootstrap-exec-args", 1, "", translate_ssh_arguments},
    {"enable-x", 0, "--via ssh --ssh-option ForwardX11=yes"},
    {"preload-binary", 0, "--stage"},
    {"preload-files", 0, "!not supported; --stage carries only the program and its libraries"},
    {"mpi", 0, "!not needed, so leave it out: yrun serves PMI-1, PMI-2 and PMIx at once"},

    // Harmless: they ask for what yrun does anyway, or tune machinery that it does not have.
    {"allow-run-as-root q quiet noprefix enable-mpirun-prefix-by-default disable-x ordered-output unbuffered "
     "line-buffer abort-on-failure kill-on-bad-exit disable-hostname-propagation enable-hostname-propagation "
     "display-allocation leave-session-attached debug-daemons get-stack-traces report-state-on-timeout novm"},
    {"rmk demux topolib localhost tmpdir", 1},
};

/// As mpirun and oshrun, the options that are ambiguous elsewhere mean what they mean to Open MPI.
constexpr ForeignOption kOpenMpi[] = {
    {"N", 1, "--ppn $1"},       {"c", 1, "--ranks $1"},           {"H", 1, "--program-hosts $1"},
    {"x", 1, "", export_names}, {"wdir", 1, "--program-wdir $1"}, {"output", 1, "", output_directives},
};

constexpr ForeignOption kMpich[] = {
    {"wdir", 1, "--program-wdir $1"},
};

} // namespace

Personality personality_of(std::string_view program_path) {
    const std::string_view name = base_name(program_path);
    if (name == "mpirun" || name == "oshrun") return Personality::kOpenMpi;
    return name == "mpiexec" ? Personality::kMpich : Personality::kYrun;
}

const ForeignOption* find_option(std::span<const ForeignOption> table, std::string_view name) {
    for (const ForeignOption& option : table) {
        if (!contains(option.names, name)) continue;
        const std::vector<std::string_view> names = split(option.names);
        if (std::find(names.begin(), names.end(), name) != names.end()) return &option;
    }
    return nullptr;
}

const ForeignOption* find_foreign_option(std::string_view spelling, Personality personality) {
    const std::string_view bare = spelling.substr(spelling.starts_with("--") ? 2 : 1);
    const ForeignOption* found = nullptr;
    if (personality == Personality::kOpenMpi) found = find_option(kOpenMpi, bare);
    if (personality == Personality::kMpich) found = find_option(kMpich, bare);
    if (!found && !bare.starts_with('-')) found = find_option(kEverywhere, bare);
    return found ? found : find_option(kEverywhere, spelling);
}

Words ForeignOption::translate(const Words& values) const {
    if (translator) return translator(values);
    if (is_refused()) fail("{}", meaning.substr(1));
    Words words;
    for (const std::string_view pattern : split(meaning)) {
        std::string& word = words.emplace_back();
        for (std::size_t i = 0; i < pattern.size(); ++i) {
            word +=
                pattern[i] == '$' ? std::string_view(values.at(pattern[++i] - '1')) : pattern.substr(i, 1);
        }
    }
    return words;
}

} // namespace yasmin
