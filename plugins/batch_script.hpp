// What the batch systems share: writing a script in which users' text can only be text, and running
// a manager's commands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plugins/batch.hpp"

namespace yasmin {

/// True for text that every manager and shell reads as one word with no special meaning.
bool is_plain(std::string_view text);

/// One word for bash, on one line and with no "#", so that no manager can find a directive in it.
std::string script_word(std::string_view text);

/// How a manager spells the job's id and array index.
struct JobPlaceholders {
    std::string_view id, index;
};

/// The manager's own form of an output pattern. Managers cannot name every path: for the others
/// this is /dev/null, and the script's body opens the file.
std::string native_pattern(std::string_view pattern, JobPlaceholders placeholders);

/// The same as one word for bash, with `variables` as shell expressions.
std::string script_pattern(std::string_view pattern, JobPlaceholders variables);

/// The lines that enter the job's directory, open its files and run its command as `verb COMMAND`.
/// `redirection` is > or >>.
std::string script_body(const BatchJob& job, JobPlaceholders variables, std::string_view redirection,
                        std::string_view verb);

/// "FIRST-LAST:STEP", and "%N" if there is a limit.
std::string array_text(const ArrayRange& range);

/// Returns what the command printed. If it fails, throws that as an Error.
std::string run_manager(const std::vector<std::string>& argv, std::string_view input = {});

} // namespace yasmin
