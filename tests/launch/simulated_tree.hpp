// The real Branch and Relay on any number of hosts, with connections and agents that live in memory.
#pragma once

#include <malloc.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>

#include "launcher/tree/relay.hpp"

namespace yasmin::tree {

/// Every connection keeps its order; which connection moves next is up to the seed. Messages cross it as
/// bytes.
class SimulatedTree : Branch::Owner {
public:
    /// yrun, a relay or an agent.
    struct Node : Branch::Connections {
        SimulatedTree* tree = nullptr;
        int host = -1, depth = 0;
        Node* parent = nullptr;
        int place = 0; ///< Among the parent's children.
        std::map<int, Node*> children;
        std::deque<std::function<void()>> down, up;
        std::unique_ptr<Relay> relay;
        bool cut = false;
        std::size_t messages = 0, bytes = 0; ///< Sent and received.
        long memory = 0;                     ///< What its Branch took from the heap when it was made.

        // As an agent.
        std::int64_t credit = 0;
        int unprinted = 0;
        bool started = false, exited = false, idle = false;
        std::vector<protocol::Down> received;

        Branch& branch() { return relay ? relay->branch() : *tree->root_; }
        void open(std::vector<Request> requests) override {
            for (const Request& request : requests) tree->log_in(*this, request);
        }
        void send(int child, const protocol::Down& message) override {
            tree->send_down(*children.at(child), message);
        }
        void close(int child) override {
            if (const auto connection = children.extract(child)) connection.mapped()->cut = true;
        }
    };

    std::function<bool(int from, int to)> can_log_in = [](int, int) { return true; };
    std::function<void(const protocol::Up&)> at_root = [](const protocol::Up&) {};
    bool keep_going = false;
    int blocks_to_print = 0;
    std::string block = std::string(32 << 10, 'x');
    std::deque<Node> nodes; ///< The first is yrun.
    std::map<int, Node*> agents;
    std::size_t messages = 0;

    explicit SimulatedTree(unsigned seed) : random_(seed) { nodes.emplace_back().tree = this; }

    Branch& root() { return *root_; }

    void launch(int hosts, int fanout, protocol::LaunchMethod method = protocol::LaunchMethod::kLogin) {
        const long before = heap();
        {
            std::vector<protocol::Member> members;
            members.reserve(hosts);
            for (int host = 0; host < hosts; ++host)
                members.push_back({host, {std::to_string(host)}, std::string(40, 'p'), method});
            root_.emplace(
                protocol::JobConfig{
                    .job = std::string(4000, 'j'), .fanout = fanout, .keep_going = keep_going},
                nodes[0], static_cast<Owner&>(*this));
            root_->add(std::move(members));
        }
        nodes[0].memory = heap() - before;
    }

    /// Until nothing is under way.
    void run() {
        while (!moving_.empty()) {
            std::swap(moving_[random_() % moving_.size()], moving_.back());
            auto& queue = *moving_.back();
            moving_.pop_back();
            const auto step = std::move(queue.front());
            queue.pop_front();
            step();
        }
    }

    /// One period of the heartbeat.
    void tick() {
        for (Node& node : nodes) {
            if (node.relay || !node.parent) node.branch().tick();
            if (node.parent) send_up(node, protocol::Heartbeat{});
        }
        run();
    }

    void send_up(Node& node, const protocol::Up& message) {
        carry(node, node.up, message, [&node](std::string_view frame) {
            node.parent->branch().receive(node.place, protocol::decode_up(frame));
        });
    }

    /// The agent's one rank, which has its host's number, ends.
    void exit(Node& agent) {
        if (agent.started && !std::exchange(agent.exited, true))
            send_up(agent, protocol::Exits{{{.global_rank = agent.host}}});
        agent.exited = true;
        print(agent);
    }

private:
    static long heap() {
        const auto usage = ::mallinfo2();
        return static_cast<long>(usage.uordblks + usage.hblkhd);
    }

    void from_below(const protocol::Up& message) override { at_root(message); }

    void later(std::deque<std::function<void()>>& queue, std::function<void()> step) {
        queue.push_back(std::move(step));
        moving_.push_back(&queue);
    }

    template <class Message, class Deliver>
    void carry(Node& child, std::deque<std::function<void()>>& queue, const Message& message,
               Deliver deliver) {
        std::string frame;
        protocol::encode(message, frame);
        ++messages;
        for (Node* end : {&child, child.parent}) {
            ++end->messages;
            end->bytes += frame.size();
        }
        later(queue, [&child, deliver, frame = std::move(frame)] {
            if (!child.cut) deliver(frame);
        });
    }

    void send_down(Node& node, const protocol::Down& message) {
        carry(node, node.down, message,
              [this, &node](std::string_view frame) { receive(node, protocol::decode_down(frame)); });
    }

    void log_in(Node& parent, const Branch::Connections::Request& request) {
        Node& node = nodes.emplace_back();
        node.tree = this;
        node.host = std::stoi(request.destination.host);
        node.depth = parent.depth + (request.method != protocol::LaunchMethod::kLocal);
        node.parent = &parent;
        node.place = request.child;
        parent.children[request.child] = &node;
        later(node.up, [this, &node, method = request.method] {
            Branch& branch = node.parent->branch();
            if (node.cut) return;
            if (method == protocol::LaunchMethod::kLogin && !can_log_in(node.parent->host, node.host))
                return branch.unreachable(node.place, "refused");
            branch.connected(node.place);
            if (method == protocol::LaunchMethod::kPersistent && node.host % 2)
                branch.closed(node.place, "the booted agent is dead");
        });
    }

    void receive(Node& node, const protocol::Down& message) {
        using namespace protocol;
        if (node.relay) return node.relay->from_above(message);
        if (const auto* assign = std::get_if<Assign>(&message)) {
            if (assign->members.size() > 1) {
                const long before = heap();
                node.relay = std::make_unique<Relay>(*assign, node,
                                                     [this, &node](const Up& up) { send_up(node, up); });
                node.memory = heap() - before;
                return;
            }
            agents[node.host] = &node;
            node.credit = assign->credit;
            send_up(node, Ready{node.host});
        } else if (const auto* credit = std::get_if<Credit>(&message)) {
            node.credit += credit->bytes;
            print(node);
        } else if (std::holds_alternative<Start>(message)) {
            node.started = true;
            node.unprinted = blocks_to_print;
            print(node);
        } else if (std::holds_alternative<End>(message)) {
            exit(node);
        } else if (std::holds_alternative<Suspend>(message)) {
            if (std::get<Suspend>(message).on) send_up(node, Suspended{});
        } else if (!std::holds_alternative<Heartbeat>(message)) {
            node.received.push_back(message);
        }
    }

    void print(Node& agent) {
        for (; agent.unprinted > 0 && agent.credit > 0; --agent.unprinted) {
            const protocol::Output output{.global_rank = agent.host,
                                          .bytes = block,
                                          .time = std::chrono::milliseconds(agent.unprinted)};
            agent.credit -= output.cost();
            send_up(agent, output);
        }
        if (agent.exited && agent.unprinted == 0 && !std::exchange(agent.idle, true))
            send_up(agent, protocol::Idle{});
    }

    std::mt19937 random_;
    std::optional<Branch> root_;
    std::vector<std::deque<std::function<void()>>*> moving_; ///< A queue for each step that waits in it.
};

} // namespace yasmin::tree
