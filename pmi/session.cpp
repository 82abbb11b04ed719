#include "pmi/session.hpp"

#include "base/error.hpp"

namespace yasmin::pmi {

Session::Session(LocalWorld& world, int rank, int program, Send send)
    : world_(world), rank_(rank), program_(program), send_(std::move(send)) {}

void Session::receive(std::string_view bytes) {
    if (stage_ == Stage::kBroken) return;
    input_ += bytes;
    std::string_view rest = input_;
    try {
        while (const auto command = stage_ == Stage::kPmi2 ? take_pmi2(rest) : take_pmi1(rest)) {
            stage_ == Stage::kPmi2 ? serve_pmi2(*command) : serve_pmi1(*command);
        }
    } catch (const Error& error) {
        stage_ = Stage::kBroken;
        world_.ask(Abort{id(), 1, fmt::format("broke the PMI protocol: {}", error.what())});
    }
    input_.erase(0, input_.size() - rest.size());
}

void Session::take_over(const PortGreeting& greeting) {
    stage_ = greeting.is_pmi2() ? Stage::kPmi2 : Stage::kIdle;
    if (greeting.is_pmi2()) ++clients_;
    input_.clear();
    receive(greeting.rest());
}

void Session::rank_exited() {
    if (stage_ == Stage::kPmi1 || stage_ == Stage::kPmi2) world_.ask(EarlyExit{id(), false});
    world_.rank_exited(rank_, clients_);
}

void apply_spawn_info(SpawnedProgram& program, std::string_view key, const std::string& value) {
    if (key == "wdir") program.directory = value;
    if (key == "host" || key == "hosts") program.hosts = value;
    if (key == "path" && program.argv.front().find('/') == std::string::npos) {
        program.argv.front().insert(0, value + '/');
    }
}

} // namespace yasmin::pmi
