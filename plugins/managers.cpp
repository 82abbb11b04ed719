#include "plugins/managers.hpp"

namespace yasmin {
namespace {

/// Slurm comes first, because it may also set the variables of PBS.
constexpr const Manager* kManagers[] = {&kSlurm, &kCcs, &kPbs, &kLsf, &kGridEngine};

} // namespace

const Manager* current_manager() {
    for (const Manager* manager : kManagers) {
        if (manager->detect()) return manager;
    }
    return nullptr;
}

const Manager* find_manager(std::string_view name) {
    for (const Manager* manager : kManagers) {
        if (manager->name == name) return manager;
    }
    return nullptr;
}

} // namespace yasmin
