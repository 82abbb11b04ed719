// Finding a rank's program on its host, and saying why it cannot run.
#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"

namespace yasmin {

/// A reason why ranks cannot start, with the status that yrun gives for it.
class StartError : public Error {
public:
    StartError(int exit_status, const std::string& text) : Error(text), status(exit_status) {}
    int status;
};

/// What the ranks of one program on this host have in common.
struct Program {
    std::string path; ///< Absolute.
    std::vector<std::string> argv, environment;
    std::string directory;
};

/// Checks the directory, and looks the name up in the environment's PATH and then in the directory.
/// Throws a StartError.
Program find_program(std::vector<std::string> argv, std::vector<std::string> environment,
                     std::string directory);

/// After exec failed with `error`: if the program is a script with no #! line, makes the shell run it.
/// Otherwise throws a StartError that names the cause.
void recover_from_exec(Program& program, int error);

} // namespace yasmin
