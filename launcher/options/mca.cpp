// Open MPI's MCA parameters. Most are for the MPI library, but some steer its launcher.

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/options/foreign_options.hpp"
#include "launcher/options/values.hpp"

namespace yasmin {
namespace {

Words if_true(const Words& values, Words words) {
    return parse_switch(values[0]) ? std::move(words) : Words{};
}

Words launch_component(const Words& values) {
    const std::string& name = values[0];
    if (name == "isolated") return {};
    // "^slurm" is how a script asks for ssh inside an allocation.
    if (name == "rsh" || name == "ssh" || name == "^slurm" || name == "^tm" || name == "^lsf")
        return {"--via", "ssh"};
    return {"--via", name == "tm" ? "pbs" : name};
}

Words variable_list(const Words& values) {
    Words words;
    for (const std::string_view item : split(values[0], ";"))
        words.insert(words.end(), {"--job-variable", std::string(item)});
    return words;
}

Words mapping_component(const Words& values) {
    if (values[0] == "rank_file") return {};
    if (values[0] != "seq") fail("the mapper {} is not supported; use --map-by", in_quotes(values[0]));
    return {"--map-by", "seq"};
}

constexpr ForeignOption kLauncherKeys[] = {
    {"plm", 1, "", launch_component},
    {"plm_rsh_args plm_ssh_args", 1, "", translate_ssh_arguments},
    {"plm_rsh_agent plm_ssh_agent orte_rsh_agent", 1, "", translate_remote_shell},
    {"rmaps", 1, "", mapping_component},
    {"rmaps_base_mapping_policy rmaps_default_mapping_policy", 1, "--map-by $1"},
    {"orte_rankfile rmaps_rank_file_path", 1, "--rankfile $1"},
    {"rmaps_rank_file_physical", 1, "",
     [](const Words& on) {
         if (parse_switch(on[0]))
             fail("physical numbers are not supported; give --rankfile logical ones, as lstopo -l shows");
         return Words{};
     }},
    {"rmaps_base_ranking_policy rmaps_default_ranking_policy", 1, "--rank-by $1"},
    {"hwloc_base_binding_policy hwloc_default_binding_policy", 1, "--bind-to $1"},
    {"rmaps_base_oversubscribe", 1, "--oversubscribe=$1"},
    {"rmaps_base_no_oversubscribe", 1, "",
     [](const Words& on) {
         return if_true(on, {"--map-by", ":nooversubscribe"});
     }},
    {"hwloc_base_use_hwthreads_as_cpus", 1, "",
     [](const Words& on) {
         return if_true(on, {"--map-by", ":hwtcpus"});
     }},
    {"mpi_paffinity_alone opal_paffinity_alone", 1, "",
     [](const Words& on) {
         return if_true(on, {"--bind-to", "core"});
     }},
    {"hwloc_base_report_bindings", 1, "--report-bindings=$1"},
    {"orte_tag_output", 1, "--label=$1"},
    {"orte_timestamp_output", 1, "--timestamp=$1"},
    {"orte_default_hostfile prte_default_hostfile", 1, "--default-hostfile $1"},
    {"orte_abort_on_non_zero_status", 1, "",
     [](const Words& on) { return parse_switch(on[0]) ? Words{} : Words{"--keep-going"}; }},
    {"mca_base_env_list", 1, "", variable_list},
    {"plm_rsh_no_tree_spawn plm_ssh_no_tree_spawn plm_rsh_num_concurrent plm_ssh_num_concurrent "
     "rmaps_base_inherit ras_base_launch_orted_on_hn",
     1},
};

/// Null for a key that the library reads, or that changes nothing but what Open MPI's launcher logs.
const char* cure_for(std::string_view key) {
    if (key.ends_with("_verbose")) return nullptr;
    if (key.starts_with("plm_") || key == "orte_launch_agent") return "use --via and --ssh-option";
    if (key == "ras" || key.starts_with("ras_")) return "use -f, -H or --ppn";
    if (key.starts_with("rmaps") || key.starts_with("hwloc_base_cpu")) {
        return "use --map-by, --bind-to and --cpus-per-rank";
    }
    if (key == "orte_output_filename") return "use -o PATTERN";
    return nullptr;
}

/// ssh's own letters for options that take a value.
std::string ssh_keyword(char letter) {
    switch (letter) {
        case 'p': return "Port=";
        case 'i': return "IdentityFile=";
        case 'l': return "User=";
        case 'J': return "ProxyJump=";
        case 'c': return "Ciphers=";
        case 'o': return "";
        default: fail("ssh's -{} is not supported; use --ssh-option KEY=VALUE", letter);
    }
}

} // namespace

Words translate_mca(const Words& key_and_value) {
    const std::string &key = key_and_value[0], &value = key_and_value[1];
    if (const ForeignOption* option = find_option(kLauncherKeys, key)) return option->translate({value});
    if (const char* cure = cure_for(key)) fail("{} is for Open MPI's launcher; {}", key, cure);
    return {"--environment", fmt::format("OMPI_MCA_{}={}", key, value)};
}

Words translate_mca_variable(std::string_view key, const std::string& value) {
    const ForeignOption* option = find_option(kLauncherKeys, key);
    return option ? option->translate({value}) : Words{};
}

Words translate_ssh_arguments(const Words& arguments) {
    const std::string line = joined(arguments, " ");
    const std::vector<std::string_view> given = split(line);
    Words words;
    for (std::size_t i = 0; i < given.size(); ++i) {
        const std::string_view word = given[i];
        if (word == "-q" || word == "-x" || word == "-T") continue;
        if (word.size() < 2 || word[0] != '-')
            fail("{} is not an option of ssh; use --ssh-option KEY=VALUE", in_quotes(word));
        const std::string keyword = ssh_keyword(word[1]);
        std::string_view value = word.substr(2);
        if (value.empty()) {
            if (i + 1 == given.size()) fail("ssh's {} needs a value", word);
            value = given[++i];
        }
        words.insert(words.end(), {"--ssh-option", keyword + std::string(value)});
    }
    return words;
}

Words translate_remote_shell(const Words& command) {
    const std::string_view first_choice =
        trimmed(std::string_view(command[0]).substr(0, command[0].find(" :")));
    const std::string_view path = first_choice.substr(0, first_choice.find(' '));
    const std::string name(base_name(path));
    if (name != "ssh" && name != "rsh") fail("{} is neither ssh nor rsh; use --via", in_quotes(path));
    Words words = translate_ssh_arguments({std::string(first_choice.substr(path.size()))});
    words.insert(words.end(), {"--via", name});
    return words;
}

} // namespace yasmin
