// How a job asked its manager to divide a host's GPUs among the tasks there.
#pragma once

#include <cstdint>
#include <vector>

namespace yasmin {

constexpr int kMaxGpus = 64; ///< That a binding can name on one host.

struct GpuBinding {
    enum class Kind : std::uint8_t {
        kNone,    ///< Every task sees them all.
        kPerTask, ///< Each task has `count` GPUs.
        kSingle,  ///< Each GPU has `count` tasks.
        kClosest, ///< A task has those that are attached to its CPUs.
        kMasks,   ///< Tasks take `masks` in turn, and then from the start again.
    };
    struct Mask {
        std::uint64_t gpus = 0; ///< A bit for each GPU's number.
        int tasks = 1;          ///< How many tasks in a row take it.

        bool operator==(const Mask&) const = default;
        void fields(auto& visit) { visit(gpus, tasks); }
    };

    Kind kind = Kind::kNone;
    int count = 0;
    std::vector<Mask> masks;

    bool operator==(const GpuBinding&) const = default;
    void fields(auto& visit) { visit(kind, count, masks); }
};

} // namespace yasmin
