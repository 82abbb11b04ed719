// The one interface through which bytes cross between hosts.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "runtime/support/basics.hpp"
#include "runtime/transport/atomic.hpp"
#include "runtime/transport/message.hpp"

namespace yasmin::runtime {

using Secret = std::array<unsigned char, 32>;

/// Counts operations that are in flight. An endpoint raises it when one starts and lowers it when it ends.
using Pending = std::atomic<std::uint32_t>;

/// Whether a put or a get needs its place among the operations towards its node.
enum class Order : bool {
    kept,  // it takes effect after all before it, and before all after it
    loose, // it may change places with the loose ones next to it, unless they share bytes or a fence parts
           // them
};

/// Who the nodes are and where they listen.
struct AddressTable {
    struct Host {
        std::string name;
        std::string address; // from describe_host()
        void fields(auto& visit) { visit(name, address); }
    };
    struct Entry {
        std::uint32_t host = 0;
        std::string address; // from Endpoint::address()
        void fields(auto& visit) { visit(host, address); }
    };

    Secret secret{};
    std::vector<Host> hosts;
    std::vector<Entry> nodes;

    Node server_of(std::uint32_t host) const { return nodes.size() - hosts.size() + host; }
    void fields(auto& visit) { visit(secret, hosts, nodes); }
};

/// Gets what an endpoint receives. It may compose messages from these calls, but not poll.
class Receiver {
public:
    virtual ~Receiver() = default;
    virtual void receive(Node from, const Message& message, Bytes payload) = 0;
    /// The node has ended without disconnecting, or every path to it has been dead for too long.
    virtual void lost(Node node, std::string_view reason) = 0;
};

/// A queue of operations towards other nodes. What it sends to one node takes effect exactly once.
/// Messages and atomics keep their order, and puts and gets say whether they do. No call blocks, and nothing
/// leaves before `flush`. For one thread at a time.
class Endpoint {
public:
    /// A put of at most this many bytes is copied at once; a larger one borrows its source until drained.
    static constexpr std::size_t kMostCopied = 16 << 10;
    /// A receiver acknowledges at least once in this many bytes, but may take a second or two over the rest.
    static constexpr std::size_t kAckInterval = 512 << 10;

    virtual ~Endpoint() = default;

    /// What other nodes need, beside the host's address, to reach this one.
    virtual std::string address() const = 0;
    /// Must come before any operation. Both arguments must outlive the endpoint.
    virtual void join(const AddressTable& address_table, Receiver& receiver) = 0;
    /// A further endpoint of this node, with an order and a completion of its own.
    /// It starts one-sided operations, and neither sends nor receives messages.
    virtual std::unique_ptr<Endpoint> open_context() = 0;

    /// Lets other nodes put to, get from and run atomics on this memory.
    virtual void expose(Id segment, std::span<std::byte> memory) = 0;
    virtual void withdraw(Id segment) = 0;
    /// Whether exposed pages may be pinned, so that they must stay in place until they are withdrawn.
    virtual bool pins_memory() const { return false; }

    /// Queues a message, and returns where to write its payload before the next call.
    virtual std::byte* compose(Node to, const Message& message) = 0;
    virtual void put(Node to, Place place, Bytes source, Order order) = 0;
    virtual void get(Node from, Place place, std::span<std::byte> destination, Pending* pending,
                     Order order) = 0;
    /// `result`, of the word's width, may be null.
    virtual void atomic(Node at, Place place, const Atomic& atomic, void* result, Pending* pending) = 0;
    /// Towards each node, what comes after this takes effect after what came before. It sends nothing, and
    /// any thread may call it at any time.
    void fence() { fenced_.store(true, std::memory_order_relaxed); }
    /// Counts in `pending` until every one-sided operation so far has taken effect.
    virtual void drain(Pending& pending) = 0;
    /// The same for the operations towards one node.
    virtual void drain(Node node, Pending& pending) = 0;

    /// Bytes queued since the last flush.
    std::size_t unflushed() const { return unflushed_; }
    /// Bytes that are queued for the node or not yet acknowledged by it; 0 once it is lost. It shrinks only
    /// in a poll, for which `descriptor` becomes readable. A limit on it should be well above kAckInterval.
    virtual std::size_t backlog(Node node) const = 0;
    /// Whether so much is in flight that the caller should poll before it adds more.
    virtual bool congested() const = 0;

    virtual void flush() = 0;
    /// Handles all that has arrived, then flushes. Tells whether there was anything.
    virtual bool poll() = 0;
    /// Like `poll`, but quicker, for a thread that will call again soon: it may overlook something.
    virtual bool quick_poll() = 0;
    /// Readable when `poll` has work.
    virtual int descriptor() const = 0;

    /// Disconnects from every peer. Poll until `closed` before destroying it.
    virtual void close() = 0;
    virtual bool closed() const = 0;

    void send(Node to, Message message, Bytes payload = {}) {
        message.size = payload.size();
        copy_bytes(compose(to, message), payload);
    }

protected:
    /// Has grown if `fence` was called since the last count.
    std::uint64_t count_fences() { return fences_ += fenced_.exchange(false, std::memory_order_relaxed); }

    std::size_t unflushed_ = 0;

private:
    std::atomic<bool> fenced_ = false;
    std::uint64_t fences_ = 0;
};

/// Listens at once, so that its address can be published.
std::unique_ptr<Endpoint> open_endpoint(Node self);

/// What other hosts need to reach the endpoints on this one.
std::string describe_host();

/// Closes an endpoint in good order, waiting no longer than a lost link would take to notice.
void close_and_wait(Endpoint& endpoint);

} // namespace yasmin::runtime
