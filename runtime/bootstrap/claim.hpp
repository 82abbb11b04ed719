// A launcher offers each rank one place in the job, through variables and a socket that the rank's children
// inherit. The first process to start the runtime claims it, and a program that it starts later runs alone.
#pragma once

namespace yasmin::runtime {

void claim_place_in_job();

/// False again in the ranks of a job that such a program launches.
bool place_in_job_is_taken();

} // namespace yasmin::runtime
