#include "plugins/batch.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {

bool is_installed(const BatchSystem& system) {
    for (const std::string_view folder : split(variable("PATH"), ":")) {
        if (::access(fmt::format("{}/{}", folder, system.submitter).c_str(), X_OK) == 0) return true;
    }
    return false;
}

bool is_job_id(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789_") == std::string_view::npos;
}

const BatchSystem& choose_batch_system(std::string_view name) {
    const BatchSystem* found = nullptr;
    for (const BatchSystem* system : kBatchSystems) {
        if (name.empty() ? !is_installed(*system) : name != system->name) continue;
        if (found) fail("both {} and {} are installed; choose with --to", found->name, system->name);
        found = system;
    }
    if (found) return *found;
    if (name.empty()) fail("found neither sbatch nor ccsalloc in PATH");
    fail("cannot submit to {}; --to takes slurm or ccs", in_quotes(name));
}

} // namespace yasmin
