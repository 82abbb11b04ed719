#pragma once

#include "base/event_loop.hpp"
#include "launcher/output/console.hpp"
#include "launcher/plan/plan.hpp"
#include "launcher/protocol/job_spec.hpp"

namespace yasmin::job {

/// What the parts of an attempt share with the job. All of it outlives the attempt.
struct AttemptContext {
    EventLoop& loop;
    const Options& options;
    const Plan& plan;
    const protocol::JobSpec& spec;
    output::Console& console;
};

} // namespace yasmin::job
