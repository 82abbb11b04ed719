#include "runtime/bootstrap/claim.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime {
namespace {

/// Holds the claimant's process id, `launch_digest()` and `pmi_socket()`.
constexpr const char* kVariable = "YASMIN_CLAIM";

/// Tells one launch from another.
std::string launch_digest() {
    std::uint64_t digest = 0;
    for (const char* name :
         {"YASMIN_JOB", "PMI_PORT", "PMI_SIZE", "PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID"}) {
        digest = mix(digest, std::hash<std::string_view>()(variable(name)));
    }
    return fmt::format("{:x}", digest);
}

int pmi_descriptor() { return to_count(variable("PMI_FD")).value_or(-1); }

/// Its inode, or "-" if it is not open.
std::string pmi_socket() {
    struct stat file {};
    return fstat(pmi_descriptor(), &file) == 0 && S_ISSOCK(file.st_mode) ? std::to_string(file.st_ino) : "-";
}

} // namespace

void claim_place_in_job() {
    if (place_in_job_is_taken()) return;
    setenv(kVariable, fmt::format("{} {} {}", getpid(), launch_digest(), pmi_socket()).c_str(), 1);
    if (pmi_socket() != "-") fcntl(pmi_descriptor(), F_SETFD, FD_CLOEXEC);
}

bool place_in_job_is_taken() {
    const std::vector<std::string_view> claim = split(variable(kVariable));
    // A rank that replaces itself with another program means that one to be a rank too.
    return claim.size() == 3 && to_count(claim[0]) != getpid() && claim[1] == launch_digest() &&
           (pmi_socket() == "-" || pmi_socket() == claim[2]);
}

} // namespace yasmin::runtime
