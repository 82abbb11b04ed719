// The commands of PMI-1, as Flux RFC 13 describes them and MPICH sends them.

#include "base/error.hpp"
#include "pmi/session.hpp"

namespace yasmin::pmi {
namespace {

using Value = std::optional<std::string>;

/// PMI_ERR_INVALID_KEY. A client that polls for a key gives up on any other code.
constexpr const char* kInvalidKey = "4";

/// A spawn command's list: a field with its length, and fields whose names end in their index.
Entries numbered_pairs(const Command& command, const std::string& list, int length) {
    Entries pairs;
    for (int i = 0; i < length; ++i) {
        pairs.emplace_back(command.text(fmt::format("{}_key_{}", list, i)),
                           command.text(fmt::format("{}_val_{}", list, i)));
    }
    return pairs;
}

} // namespace

void Session::reply_pmi1(std::string name, bool ok, Entries fields) {
    fields.emplace(fields.begin(), "rc", ok ? "0" : "-1");
    send_(encode_pmi1({std::move(name), std::move(fields)}));
}

void Session::serve_pmi1(const Command& command) {
    const std::string& name = command.name;
    // Older clients judge the name service by "info", newer ones by "rc".
    const auto name_result = [this](const char* result) {
        return [this, result](const Answer& answer) {
            Entries fields{{"info", answer.ok ? "ok" : "failed"}, {"msg", answer.ok ? "success" : "failed"}};
            if (answer.ok && !answer.data.empty()) fields.emplace_back("port", answer.data);
            reply_pmi1(result, answer.ok, fields);
        };
    };

    if (name == "init") {
        serve_pmi1_init(command);
    } else if (name == "initack") { // what a client with an inherited socket reads from its environment
        send_(encode_pmi1({"initack"}) +
              encode_pmi1({"set", {{"size", std::to_string(world_.identity().size)}}}) +
              encode_pmi1({"set", {{"rank", std::to_string(rank_)}}}) +
              encode_pmi1({"set", {{"debug", "0"}}}));
    } else if (name == "get_maxes") {
        reply_pmi1("maxes", true,
                   {{"kvsname_max", std::to_string(kMaxWorldName)},
                    {"keylen_max", std::to_string(kMaxKey)},
                    {"vallen_max", std::to_string(kMaxValue)}});
    } else if (name == "get_appnum") {
        reply_pmi1("appnum", true, {{"appnum", std::to_string(program_)}});
    } else if (name == "get_my_kvsname") {
        reply_pmi1("my_kvsname", true, {{"kvsname", world_.name()}});
    } else if (name == "get_universe_size") {
        world_.get_job_attribute("universeSize", [this](const Value& size) {
            reply_pmi1("universe_size", true, {{"size", size.value_or("-1")}});
        });
    } else if (name == "put") {
        const bool ours = command.text("kvsname") == world_.name();
        reply_pmi1("put_result", ours && world_.put(command.text("key"), command.text("value")));
    } else if (name == "get") {
        const auto done = [this](const Value& value) {
            if (value) return reply_pmi1("get_result", true, {{"value", *value}});
            send_(encode_pmi1({"get_result", {{"rc", kInvalidKey}, {"msg", "key_not_found"}}}));
        };
        command.text("kvsname") == world_.name() ? world_.get(command.text("key"), clients_, done)
                                                 : done(std::nullopt);
    } else if (name == "barrier_in") {
        world_.fence(rank_, [this] { reply_pmi1("barrier_out", true); });
    } else if (name == "publish_name") {
        world_.ask(Publish{command.text("service"), command.text("port")}, name_result("publish_result"));
    } else if (name == "lookup_name") {
        world_.ask(Lookup{command.text("service")}, name_result("lookup_result"));
    } else if (name == "unpublish_name") {
        world_.ask(Unpublish{command.text("service")}, name_result("unpublish_result"));
    } else if (name == "spawn") {
        serve_pmi1_spawn(command);
    } else if (name == "abort") {
        const std::string* reason = command.find(command.find("message") ? "message" : "error_msg");
        const int code = command.find("exitcode") ? command.number("exitcode") : 1;
        world_.ask(abort_by(id(), code, reason ? *reason : ""));
    } else if (name == "finalize") {
        stage_ = Stage::kIdle;
        reply_pmi1("finalize_ack", true);
    } else {
        fail("there is no command \"{:.40}\"", name);
    }
}

void Session::serve_pmi1_init(const Command& command) {
    const int version = command.number("pmi_version");
    const bool known = version == 1 || version == 2;
    if (known) ++clients_;
    if (known) stage_ = version == 1 ? Stage::kPmi1 : Stage::kPmi2;
    reply_pmi1("response_to_init", known,
               {{"pmi_version", version == 1 ? "1" : "2"}, {"pmi_subversion", version == 1 ? "1" : "0"}});
}

void Session::serve_pmi1_spawn(const Command& command) {
    SpawnedProgram program{{command.text("execname")}, command.number("nprocs")};
    for (int i = 1, count = command.number("argcnt"); i <= count; ++i) {
        program.argv.push_back(command.text(fmt::format("arg{}", i)));
    }
    for (const auto& [key, value] : numbered_pairs(command, "info", command.number("info_num"))) {
        apply_spawn_info(program, key, value);
    }
    spawning_.push_back(std::move(program));
    if (command.number("spawnssofar") < command.number("totspawns")) return;

    Entries presets = numbered_pairs(command, "preput", command.number("preput_num"));
    world_.ask(Spawn{id(), std::exchange(spawning_, {}), std::move(presets)},
               [this](const Answer& answer) { reply_pmi1("spawn_result", answer.ok); });
}

} // namespace yasmin::pmi
