#include "launcher/doctor/host_check.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "base/framing.hpp"
#include "base/text.hpp"
#include "base/userfault.hpp"
#include "base/wire.hpp"
#include "launcher/connect/agent_copy.hpp"
#include "launcher/doctor/reachability.hpp"
#include "launcher/placement/affinity.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/programs/libraries.hpp"
#include "launcher/programs/program.hpp"

namespace yasmin::doctor {
namespace {

std::string userfault_error() {
    if (open_userfault()) return "";
    if (errno == EOPNOTSUPP) return "its kernel's userfaultfd cannot write-protect shared memory";
    return fmt::format("userfaultfd is not available ({})", std::strerror(errno));
}

HostFacts gather(const CheckRequest& request) {
    HostFacts facts{.agent_was_copied = connect::is_agent_copy(),
                    .userfault_error = userfault_error(),
                    .cpus = static_cast<int>(allowed_cpus().size()),
                    .has_rdma = ::access("/dev/infiniband", F_OK) == 0};
    for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
        rlimit limit{};
        ::getrlimit(static_cast<__rlimit_resource>(resource), &limit);
        facts.hard_limits.push_back(limit.rlim_max);
    }

    std::set<int> programs;
    for (const int rank : request.host.ranks) programs.insert(request.job.program_of(rank));
    PortRange ports;
    for (const int index : programs) {
        const auto environment = program_environment(request.job, request.host, index, environ);
        const auto interfaces = split(value_in(environment, "YASMIN_INTERFACES").value_or(""), ",");
        facts.missing_interfaces.assign(interfaces.begin(), interfaces.end());
        ports = parse_port_range(value_in(environment, "YASMIN_PORTS").value_or(""));
        try {
            const Program program = find_program(request.job.programs[index].argv, environment,
                                                 working_directory(request.job, request.host, index));
            needed_libraries(program.path,
                             std::string(value_in(environment, "LD_LIBRARY_PATH").value_or("")));
        } catch (const Error& error) {
            facts.path_errors.emplace_back(error.what());
        }
    }
    if (ports.first != 0) facts.ports = ports.last - ports.first + 1;
    facts.listen_address = start_listening(ports, facts.missing_interfaces);
    return facts;
}

} // namespace

void check_this_host(const connect::ParentStreams& doctor, std::string_view request) {
    const auto answer = [&](const auto& content) {
        write_all(doctor.out.get(), framed(wire::encode(content)));
    };
    answer(gather(wire::decode<CheckRequest>(request)));
    while (const auto peers = read_frame(doctor.in.get())) {
        answer(try_connecting(wire::decode<std::vector<ListenAddress>>(*peers)));
    }
}

} // namespace yasmin::doctor
