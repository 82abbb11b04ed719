// The commands of PMI-2, as the client libraries of Slurm and MPICH send them.

#include "base/error.hpp"
#include "pmi/session.hpp"

namespace yasmin::pmi {
namespace {

using Value = std::optional<std::string>;

/// Answers one command, now or later.
class Reply {
public:
    Reply(const Session::Send& send, const Command& command)
        : send_(send), head_{command.name + "-response"} {
        if (const std::string* thread = command.find("thrid")) head_.fields.emplace_back("thrid", *thread);
    }

    void succeed(const Entries& fields = {}) const { send("0", fields); }
    void refuse(const std::string& reason) const { send("-1", {{"errmsg", reason}}); }

    void operator()() const { succeed(); }
    void operator()(const Value& value) const {
        value ? succeed({{"found", "TRUE"}, {"value", *value}}) : succeed({{"found", "FALSE"}});
    }
    void operator()(const Answer& answer) const { answer.ok ? succeed() : refuse(answer.data); }

private:
    void send(const char* code, const Entries& fields) const {
        Command reply = head_;
        reply.fields.insert(reply.fields.end(), fields.begin(), fields.end());
        reply.fields.emplace_back("rc", code);
        send_(encode_pmi2(reply));
    }

    const Session::Send& send_;
    Command head_;
};

/// The fields of a spawn command repeat for each program, and only their order tells which is whose.
Spawn read_spawn(RankId parent, const Command& command) {
    Spawn spawn{parent};
    std::string pending_key;
    for (const auto& [key, value] : command.fields) {
        if (key == "subcmd") {
            spawn.programs.push_back({{value}});
        } else if (key.starts_with("ppkey") || key.starts_with("infokey")) {
            pending_key = value;
        } else if (key.starts_with("ppval")) {
            spawn.presets.emplace_back(pending_key, value);
        } else if (spawn.programs.empty()) {
            continue;
        } else if (key == "maxprocs") {
            spawn.programs.back().count = Command{command.name, {{key, value}}}.number(key);
        } else if (key.starts_with("argv")) {
            spawn.programs.back().argv.push_back(value);
        } else if (key.starts_with("infoval")) {
            apply_spawn_info(spawn.programs.back(), pending_key, value);
        }
    }
    return spawn;
}

} // namespace

void Session::serve_pmi2(const Command& command) {
    const std::string& name = command.name;
    const Reply reply(send_, command);

    if (name == "fullinit") {
        world_.get_parent([this, reply](const Value& parent) {
            Entries fields{{"pmi-version", "2"},
                           {"pmi-subversion", "0"},
                           {"rank", std::to_string(rank_)},
                           {"size", std::to_string(world_.identity().size)},
                           {"appnum", std::to_string(program_)},
                           {"debugged", "FALSE"},
                           {"pmiverbose", "FALSE"}};
            if (parent) fields.emplace_back("spawner-jobid", *parent);
            reply.succeed(fields);
        });
    } else if (name == "job-getid") {
        reply.succeed({{"jobid", world_.name()}});
    } else if (name == "kvs-put") {
        world_.put(command.text("key"), command.text("value")) ? reply() : reply.refuse("too long");
    } else if (name == "kvs-get") {
        const std::string* world = command.find("jobid");
        const bool ours = !world || world->empty() || *world == world_.name();
        ours ? world_.get(command.text("key"), clients_, reply) : reply(Value());
    } else if (name == "kvs-fence") {
        world_.fence(rank_, reply);
    } else if (name == "info-putnodeattr") {
        world_.put_host_attribute(command.text("key"), command.text("value"));
        reply();
    } else if (name == "info-getnodeattr") {
        const std::string* wait = command.find("wait");
        world_.get_host_attribute(command.text("key"), wait && (*wait == "TRUE" || *wait == "true"), reply);
    } else if (name == "info-getjobattr") {
        world_.get_job_attribute(command.text("key"), reply);
    } else if (name == "name-publish") {
        world_.ask(Publish{command.text("name"), command.text("port")}, reply);
    } else if (name == "name-lookup") {
        // Slurm's client reads the port from "value", MPICH's from "port".
        world_.ask(Lookup{command.text("name")}, [reply](const Answer& answer) {
            if (!answer.ok) return reply(answer);
            reply.succeed({{"found", "TRUE"}, {"value", answer.data}, {"port", answer.data}});
        });
    } else if (name == "name-unpublish") {
        world_.ask(Unpublish{command.text("name")}, reply);
    } else if (name == "spawn") {
        world_.ask(read_spawn(id(), command), [this, reply](const Answer& answer) {
            if (!answer.ok) return reply(answer);
            reply.succeed({{"jobid", world_name(world_.identity().job, std::stoi(answer.data))}});
        });
    } else if (name == "abort") {
        const std::string* reason = command.find("msg");
        world_.ask(abort_by(id(), 1, reason ? *reason : ""));
    } else if (name == "finalize") {
        stage_ = Stage::kIdle;
        reply();
    } else {
        reply.refuse("this server lacks the command");
    }
}

} // namespace yasmin::pmi
