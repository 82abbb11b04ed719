// What ranks say to agents, and agents to each other.
#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/debug/messages.hpp"
#include "launcher/protocol/job_spec.hpp"
#include "launcher/tree/relay.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/mpi/job_in_memory.hpp"

namespace yasmin::fuzz {
namespace {

using namespace protocol;

std::string encoded(const auto& message) {
    if constexpr (requires { encode(message); }) {
        return encode(message);
    } else {
        std::string bytes;
        encode(message, bytes);
        return bytes;
    }
}

/// What was decoded passes a relay unchanged.
void check_round_trip(std::string_view bytes, const auto& decode) {
    const std::string once = encoded(decode(bytes));
    FUZZ_CHECK(encoded(decode(once)) == once);
}

/// Children that are there as soon as they are wanted.
struct Children : tree::Branch::Connections {
    std::vector<int> opening, opened;

    void open(std::vector<Request> requests) override {
        for (const Request& request : requests) opening.push_back(request.child);
    }
    void send(int child, const Down&) override {
        FUZZ_CHECK(std::count(opened.begin(), opened.end(), child) == 1);
    }
    void close(int child) override { std::erase(opened, child), std::erase(opening, child); }
};

} // namespace

/// Each piece is a byte that picks one of three ranks and what it does, and then its text up to a null.
void pmi_sessions(std::string_view bytes) {
    pmi::JobInMemory job({0, 0, 1});
    bool exited[3] = {};
    for (const std::string_view piece : split(bytes, {"\0", 1})) {
        const int choice = static_cast<unsigned char>(piece[0]), rank = choice % 3;
        if (exited[rank]) continue;
        if (choice / 3 % 4 == 0) job.say(rank, piece.substr(1));
        if (choice / 3 % 4 == 1) job.say2(rank, std::string(piece.substr(1)));
        if (choice / 3 % 4 == 2) job.say(rank, "cmd=init pmi_version=2\n");
        if (choice / 3 % 4 == 3) job.exit(rank), exited[rank] = true;
    }
    // Only an abort may follow the blame for an early exit, since ranks that are saving outlive that blame.
    const bool blamed = !job.endings.empty() && job.endings[0].find(" 1 exited ") == 1;
    FUZZ_CHECK(job.endings.size() <= (blamed ? 2U : 1U));
    if (!job.endings.empty()) fail("{}", job.endings[0]);
}

void agent_messages(std::string_view bytes) {
    fuzz::Input input(bytes);
    switch (input.byte() % 6) {
        case 0: return check_round_trip(input.rest(), decode_down);
        case 1: return check_round_trip(input.rest(), decode_up);
        case 2: return check_round_trip(input.rest(), decode_job);
        case 3: return check_round_trip(input.rest(), decode_host_plan);
        case 4: return check_round_trip(input.rest(), mpi::decode);
        default: return check_round_trip(input.rest(), debug::decode);
    }
}

/// Messages from either side for a relay of four hosts, and from hosts for the root's coordinator.
void agent_tree(std::string_view bytes) {
    Children children;
    tree::Relay relay({.config = {.fanout = 2}, .members = {{0}, {1}, {2}, {3}}, .credit = 1000}, children,
                      [](const Up& message) { encoded(message); });
    pmi::JobInMemory job({0, 0, 1});
    for (fuzz::Input input(bytes); !input.empty();) {
        const int choice = input.byte();
        const std::vector<int>& among = choice % 8 < 2 ? children.opening : children.opened;
        if (choice % 8 < 5 && among.empty()) continue;
        const int child = choice % 8 < 5 ? among[choice / 8 % among.size()] : 0;
        switch (choice % 8) {
            case 0:
                std::erase(children.opening, child);
                children.opened.push_back(child);
                relay.branch().connected(child);
                break;
            case 1: relay.branch().unreachable(child, "down"); break;
            case 2: relay.branch().closed(child, "gone"); break;
            case 3:
            case 4: relay.branch().receive(child, decode_up(input.piece())); break;
            case 5: relay.from_above(decode_down(input.piece())); break;
            case 6: job.to_root(std::string(input.piece())); break;
            default: relay.branch().tick();
        }
    }
}

} // namespace yasmin::fuzz
