#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "pmi/codec.hpp"
#include "pmi/local_world.hpp"
#include "pmi/port_greeting.hpp"

namespace yasmin::pmi {

/// The server's side of one rank's PMI socket: bytes in, bytes out. The client's first line chooses
/// PMI-1 or PMI-2. Replies may come long after `receive`, so a session lives as long as its world.
class Session {
public:
    using Send = std::function<void(std::string_view bytes)>;

    Session(LocalWorld& world, int rank, int program, Send send);
    Session(const Session&) = delete;

    /// A client that breaks the protocol ends the job, and is ignored from then on.
    void receive(std::string_view bytes);

    /// Goes on with a client that has come through the port, in place of any earlier one.
    void take_over(const PortGreeting& greeting);

    /// Call when the rank's process has ended and all that it wrote has been received.
    void rank_exited();

    /// Whether a client has ever said "init".
    bool used() const { return clients_ > 0; }
    /// Whether a client has said "init", and not yet "finalize".
    bool is_open() const { return stage_ != Stage::kIdle; }

private:
    enum class Stage { kIdle, kPmi1, kPmi2, kBroken };

    void serve_pmi1(const Command& command);
    void serve_pmi1_init(const Command& command);
    void serve_pmi1_spawn(const Command& command);
    void reply_pmi1(std::string name, bool ok, Entries fields = {});
    void serve_pmi2(const Command& command);

    RankId id() const { return {world_.identity().world, rank_}; }

    LocalWorld& world_;
    int rank_, program_;
    Send send_;
    Stage stage_ = Stage::kIdle;
    int clients_ = 0; ///< that have said "init"
    std::string input_;
    std::vector<SpawnedProgram> spawning_; ///< PMI-1 sends a command for each program
};

/// Applies one of MPI_Comm_spawn's info keys. As MPI allows, unknown keys are ignored.
void apply_spawn_info(SpawnedProgram& program, std::string_view key, const std::string& value);

} // namespace yasmin::pmi
