#include "launcher/options/defaults.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/process.hpp"
#include "base/profile_report.hpp"
#include "base/text.hpp"
#include "hostfiles/text_file.hpp"
#include "hostfiles/yaml.hpp"
#include "launcher/options/values.hpp"

namespace yasmin {
namespace {

std::string variable_or(const std::string& name, const std::string& fallback) {
    const std::string_view value = variable(name);
    return value.empty() ? fallback : std::string(value);
}

/// No shell expands the path, and yrun may run in any directory.
std::string hostfile_path(const std::string& path, const std::string& folder) {
    if (path.starts_with("~/")) return std::string(variable("HOME")) + path.substr(1);
    return path.starts_with('/') || path == "-" ? path : folder + "/" + path;
}

void apply_member(const Yaml& member, const std::string& folder, OwnOptions& own) {
    std::string name = member.key;
    std::replace(name.begin(), name.end(), '_', '-');
    if (name == "env") name = "environment";
    const std::string option = with_dashes(name);

    if (name == "mca") {
        for (const Yaml& item : member.items) own.apply(translate_mca({item.key, item.scalar()}));
        if (member.kind != Yaml::Kind::kMap) fail("\"mca\" needs lines of the form KEY: VALUE");
        return;
    }
    const std::optional<int> arity = own.arity(name);
    if (!arity)
        fail("unknown key {}; the keys are the options that yrun --help lists", in_quotes(member.key));
    if (*arity == 0) {
        const bool on = with_origin(name, [&] { return parse_switch(member.scalar()); });
        if (!on && name.size() == 1) fail("{}: use the option's long name", name);
        return own.apply({on ? option : option + "=false"});
    }
    for (const std::string& value : member.words()) {
        const bool is_hostfile = name == "hostfile" || name == "f";
        with_origin(name, [&] { own.apply({option, is_hostfile ? hostfile_path(value, folder) : value}); });
    }
}

void apply_file(const std::string& folder, OwnOptions& own) {
    const std::string path = folder + "/yrun.yaml";
    if (::access(path.c_str(), F_OK) != 0) return;
    const Yaml root = parse_yaml(plain_text(read_text_file(path), path), path);
    if (root.kind != Yaml::Kind::kMap && root.kind != Yaml::Kind::kNull) {
        throw PlacedError(path, root.line, "expected lines of the form OPTION: VALUE");
    }
    for (const Yaml& member : root.items)
        at_line(path, member.line, [&] { apply_member(member, folder, own); });
    own.start_layer();
}

void apply_variable(const std::string& name, const char* option, OwnOptions& own) {
    const std::string value(variable(name));
    if (!value.empty()) with_origin(name, [&] { own.apply({option, value}); });
}

void apply_mca_variables(OwnOptions& own) {
    constexpr std::string_view kPrefix = "OMPI_MCA_";
    for (const std::string& assignment : current_environment()) {
        const std::size_t equals = assignment.find('=');
        if (!assignment.starts_with(kPrefix) || equals == std::string::npos) continue;
        const std::string name = assignment.substr(0, equals);
        with_origin(name, [&] {
            own.apply(translate_mca_variable(name.substr(kPrefix.size()), assignment.substr(equals + 1)));
        });
    }
}

} // namespace

void apply_defaults(OwnOptions& own, Personality personality) {
    apply_file(variable_or("YASMIN_CONFIG_DIR", "/etc/yasmin"), own);
    apply_file(variable_or("XDG_CONFIG_HOME", std::string(variable("HOME")) + "/.config") + "/yasmin", own);

    if (variable("MPIEXEC_TIMEOUT") != "-1") apply_variable("MPIEXEC_TIMEOUT", "--timeout", own); // -1: none
    if (!variable("YASMIN_PROFILE").starts_with(ProfileReport::kSocketMark))
        apply_variable("YASMIN_PROFILE", "--profile", own);
    if (personality != Personality::kYrun) {
        apply_variable("HYDRA_HOST_FILE", "--default-hostfile", own);
        apply_mca_variables(own);
    }
    own.start_layer();
}

} // namespace yasmin
