#include "launcher/mpi/container_settings.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "launcher/plan/environment.hpp"
#include "pmi/world.hpp"

namespace yasmin::mpi {
namespace {

using Words = std::span<const std::string>;

struct Starter {
    std::string_view name;
    std::string_view passing_prefix;    ///< Gets a variable into a container whose environment is cleared.
    std::string_view own_pids, own_shm; ///< The options that give it a pid namespace, and a /dev/shm.
};

constexpr std::string_view kApptainerPids = "--pid -p --containall -C --compat",
                           kApptainerShm = "--contain -c --containall -C --compat";
constexpr Starter kStarters[] = {
    {"apptainer", "APPTAINERENV_", kApptainerPids, kApptainerShm},
    {"singularity", "SINGULARITYENV_", kApptainerPids, kApptainerShm},
    {"bwrap", "", "--unshare-pid --unshare-all", "--dev"},
};

/// `words` follow the starter's name. Short options count only up to an image and a program, which may have
/// the same.
bool has_option(Words words, std::string_view options) {
    const std::vector<std::string_view> names = split(options);
    bool program_has_begun = false;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const bool counts = words[i].starts_with("--") || !program_has_begun;
        if (counts && std::ranges::count(names, words[i]) > 0) return true;
        program_has_begun |= i > 1 && !words[i].starts_with('-') && !words[i - 1].starts_with('-');
    }
    return false;
}

pmi::Entries settings_for(const Starter& starter, Words words) {
    const bool binds_shm =
        std::ranges::any_of(words, [](const std::string& word) { return contains(word, "/dev/shm"); });
    const bool own_shm = has_option(words, starter.own_shm) && !binds_shm;
    // Containers may not read each other's memory, nor open each other's descriptors through /proc.
    pmi::Entries settings{{"UCX_POSIX_USE_PROC_LINK", "n"},
                          {"UCX_TLS", own_shm ? "^sm" : "^cma"},
                          {"MPIR_CVAR_CH4_CMA_ENABLE", "0"},
                          {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"}};
    // Open MPI takes a neighbour with its own process id for itself, and crashes.
    if (own_shm || has_option(words, starter.own_pids)) settings.emplace_back("OMPI_MCA_btl", "^sm,vader");
    if (own_shm) settings.emplace_back("MPIR_CVAR_NOLOCAL", "1");
    return settings;
}

} // namespace

void add_container_settings(const std::vector<std::string>& argv, const std::vector<std::string>& environment,
                            std::vector<std::string>& variables) {
    for (auto word = argv.begin(); word != argv.end(); ++word) {
        const auto starter = std::ranges::find(kStarters, base_name(*word), &Starter::name);
        if (starter == std::end(kStarters)) continue;
        for (const auto& [name, value] : settings_for(*starter, {word + 1, argv.end()}))
            variables.push_back(name + '=' + std::string(value_in(environment, name).value_or(value)));
        if (starter->passing_prefix.empty()) return;
        for (const std::string& variable : std::vector(variables)) {
            const std::string passed = std::string(starter->passing_prefix) + variable;
            if (!value_in(environment, passed.substr(0, passed.find('=')))) variables.push_back(passed);
        }
        return;
    }
}

} // namespace yasmin::mpi
