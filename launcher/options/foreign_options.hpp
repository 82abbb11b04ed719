// Other launchers' options. Each is honoured, or harmless and accepted, or refused with the cure:
// none may silently do something else here.
#pragma once

#include <span>
#include <string_view>

#include "launcher/options/own_options.hpp"

namespace yasmin {

Personality personality_of(std::string_view program_path);

struct ForeignOption {
    using Translator = Words (*)(const Words& values);

    std::string_view names; ///< Blank-separated. One that has a dash in front matches that spelling alone.
    int arity = 0;
    /// Our options, in which $1 and $2 stand for the values. Empty for a harmless one. After "!", the
    /// reason for a refusal.
    std::string_view meaning;
    Translator translator = nullptr; ///< Stands in for `meaning`.

    /// Our options. Throws an Error for a refusal.
    Words translate(const Words& values) const;
    bool is_refused() const { return meaning.starts_with('!'); }
};

/// Null if the table has no such name.
const ForeignOption* find_option(std::span<const ForeignOption> table, std::string_view name);

/// `spelling` has its dashes. Null if no other launcher is known to use it, or only as we do.
const ForeignOption* find_foreign_option(std::string_view spelling, Personality personality);

/// For "--mca KEY VALUE". Keys meant for the MPI library become variables.
Words translate_mca(const Words& key_and_value);

/// The same for OMPI_MCA_KEY in the environment, which the ranks get anyway.
Words translate_mca_variable(std::string_view key, const std::string& value);

/// From ssh's command-line arguments to --ssh-option.
Words translate_ssh_arguments(const Words& arguments);

/// From a remote shell's command, such as "/usr/bin/ssh -p 2222", to --via.
Words translate_remote_shell(const Words& command);

} // namespace yasmin
