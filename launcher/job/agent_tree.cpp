#include "launcher/job/agent_tree.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/host_identity.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/connect/local.hpp"
#include "plugins/manager.hpp"

namespace yasmin::job {

using namespace protocol;

namespace {

constexpr Millis kShortestTick{125};

connect::Settings connect_settings(const AttemptContext& context) {
    return {.via = context.plan.via,
            .ssh_options = context.options.ssh_options,
            .agent_path = own_executable(),
            .copy_agent = context.options.stage,
            .may_prompt = true,
            .keep_going = context.options.keep_going,
            .step = context.plan.job.step.value_or(StepOptions{})};
}

/// Under Slurm even this host's CPUs and GPUs belong to the step.
bool may_skip_login(const AttemptContext& context) {
    return context.options.via.empty() && context.plan.via != "slurm";
}

/// A booted agent is outside any allocation.
std::unique_ptr<persistent::MuxClient> find_mux(const AttemptContext& context) {
    if (!context.plan.via.empty() || !context.plan.job.manager.empty()) return nullptr;
    return persistent::MuxClient::find(context.loop, context.options.ssh_options);
}

JobConfig make_config(const AttemptContext& context, const stage::Manifest& staged) {
    int fanout = tree::kDefaultFanout;
    if (const std::string_view chosen = variable("YASMIN_FANOUT"); !chosen.empty()) {
        fanout = parse_count(chosen, 2, kMaxHosts, fmt::format("YASMIN_FANOUT={}", chosen));
    }
    if (find_manager(context.plan.via)) fanout = kMaxHosts; // its starter may work only where the job began
    const Millis silence = context.options.host_timeout;
    const Millis tick = silence > Millis(0) ? std::max(silence / kMaxSilentTicks, kShortestTick) : kTick;
    connect::Settings of_relays = connect_settings(context);
    of_relays.is_relay = true;
    return {.job = encode(context.spec),
            .connect = std::move(of_relays),
            .fanout = fanout,
            .verbose = context.options.verbosity > 0,
            .staged = staged,
            .tick = tick,
            .keep_going = context.options.keep_going,
            .in_allocation = !context.plan.job.manager.empty()};
}

} // namespace

AgentTree::AgentTree(const AttemptContext& context, const stage::Manifest& staged, tree::Branch::Owner& owner)
    : may_skip_login_(may_skip_login(context)),
      mux_(find_mux(context)),
      connections_(context.loop, connect_settings(context), mux_.get()),
      branch_(make_config(context, staged), connections_, owner) {
    connections_.serve(branch_);
}

Member AgentTree::member_for(int index, const HostPlan& host) const {
    Member member{index, {host.host.name, host.host.user, host.host.port}, encode(host)};
    if (may_skip_login_ && connect::is_this_host(member.destination)) {
        member.method = LaunchMethod::kLocal;
    } else if (mux_ && mux_->has(member.destination)) {
        member.method = LaunchMethod::kPersistent;
    }
    return member;
}

bool AgentTree::known_to_differ(const std::vector<Member>& members) const {
    if (members.size() == 1) return true;
    std::unordered_set<std::string> seen;
    return std::all_of(members.begin(), members.end(), [&](const Member& member) {
        if (member.method == LaunchMethod::kLogin) return false;
        std::string identity =
            member.method == LaunchMethod::kLocal ? login_identity() : mux_->identity_of(member.destination);
        return !identity.empty() && seen.insert(std::move(identity)).second;
    });
}

} // namespace yasmin::job
