#include "launcher/protocol/job_spec.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include "base/wire.hpp"

namespace yasmin::protocol {

Inheritance Inheritance::of_this_process() {
    Inheritance own{.umask = ::umask(0)};
    ::umask(own.umask);
    for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
        if (resource == RLIMIT_MEMLOCK) continue; // RDMA needs the host's, and a login node's is often small
        rlimit limit{};
        if (::getrlimit(resource, &limit) == 0)
            own.limits.push_back({resource, limit.rlim_cur, limit.rlim_max});
    }
    return own;
}

std::string encode(const JobSpec& job) { return wire::encode(job); }
std::string encode(const JobPlan& plan) { return wire::encode(plan); }
std::string encode(const HostPlan& plan) { return wire::encode(plan); }
JobSpec decode_job(std::string_view bytes) { return wire::decode<JobSpec>(bytes); }
JobPlan decode_job_plan(std::string_view bytes) { return wire::decode<JobPlan>(bytes); }
HostPlan decode_host_plan(std::string_view bytes) { return wire::decode<HostPlan>(bytes); }

} // namespace yasmin::protocol
