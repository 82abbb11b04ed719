#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "launcher/protocol/heartbeat.hpp"
#include "launcher/protocol/messages.hpp"
#include "launcher/tree/replay_log.hpp"

namespace yasmin::tree {

constexpr int kDefaultFanout = 32;

/// The part of the tree below one process, yrun or a relay. It divides its hosts among its children,
/// routes messages down, sums up the answers, and notices a child that vanishes. Does no I/O.
class Branch {
public:
    /// How children are reached. They are numbered from 0. No call comes back into the Branch at once.
    class Connections {
    public:
        struct Request {
            int child;
            protocol::LaunchMethod method;
            connect::Destination destination;
        };
        virtual ~Connections() = default;
        /// Each is answered by `connected` or `unreachable`.
        virtual void open(std::vector<Request> requests) = 0;
        virtual void send(int child, const protocol::Down& message) = 0;
        /// Also abandons an attempt to reach it.
        virtual void close(int child) = 0;
    };

    class Owner {
    public:
        virtual ~Owner() = default;
        /// Unreachable means that this process failed too. InputTaken, Suspended and Idle speak for the
        /// whole branch. Heartbeats stay here.
        virtual void from_below(const protocol::Up& message) = 0;
    };

    Branch(protocol::JobConfig config, Connections& connections, Owner& owner);

    /// Takes on more hosts. Those that need a login become subtrees if they are more than the fanout.
    /// Those that come back from an Unreachable get what was sent to them before.
    void add(std::vector<protocol::Member> members);

    /// Takes on hosts that are new to a job that runs, as children of its own.
    void add_directly(std::vector<protocol::Member> members);

    /// To the host that the message names, or else to all. It waits for a child that is not yet reached,
    /// and is dropped for a host that could not be.
    void send(const protocol::Down& message);

    /// While held, children get no new credit, so their output soon stops.
    void pause_output(bool pause);

    void connected(int child);
    void unreachable(int child, std::string reason);
    void receive(int child, const protocol::Up& message);
    void closed(int child, std::string reason);
    /// Bytes have come, if not yet a whole message.
    void heard(int child) { children_[child].heartbeat.heard(); }
    /// Call every `tick_period`.
    void tick();
    std::chrono::milliseconds tick_period() const { return config_.tick; }

    bool idle() const { return busy_ == 0; }

private:
    enum class Phase : std::uint8_t { kOpening, kOpen, kGone };

    struct Child {
        int host = 0;
        bool remote = true, is_relay = false;
        bool failed = false;    ///< Its agent has given up, and holds nobody back.
        bool tentative = false; ///< A booted agent that has yet to answer. If it never does, a login follows.
        Phase phase = Phase::kOpening;
        std::vector<protocol::Member> members; ///< Until it is reached, and no longer tentative.
        std::vector<protocol::Down> waiting;   ///< Likewise.
        protocol::HeartbeatMonitor heartbeat;
        std::int64_t window = 0, credit_owed = 0;
        int input_owed = 0, pieces_taken = 0;
        bool reads_input = false, input_closed = false;
        bool idle = false, suspending = false;

        void forget_opening() {
            members = std::vector<protocol::Member>();
            waiting.clear();
        }
    };

    std::vector<Connections::Request> divide(std::vector<protocol::Member> members, std::size_t fanout);
    Connections::Request add_child(std::vector<protocol::Member> members);
    void open_and_replay(std::vector<Connections::Request> requests);
    void bypass_slow_relay(int child);
    void note_answer(int child, const protocol::Up& message);
    void send_to(int child, const protocol::Down& message);
    bool log_in_instead(int child);
    void lose(int child, std::string reason, bool silent = false);
    void drop(int child);
    void set_suspending(Child& child, bool suspending);
    void set_idle(Child& child, bool idle);
    void return_credit(int child);
    void report_input();
    void report_pieces();
    void report_progress();

    protocol::JobConfig config_;
    Connections& connections_;
    Owner& owner_;
    std::vector<Child> children_;
    std::unordered_map<int, int> child_of_host_;
    ReplayLog log_;
    int busy_ = 0, suspending_ = 0, input_owed_ = 0, pieces_taken_ = 0;
    bool paused_ = false, suspended_ = false, ended_ = false;
    bool idle_reported_ = false, suspension_reported_ = true, input_closed_ = false;
};

} // namespace yasmin::tree
