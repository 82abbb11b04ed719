#pragma once

#include <rdma/fi_endpoint.h>

#include <list>

#include "runtime/transport/ofi/library.hpp"
#include "runtime/transport/ofi/provider.hpp"
#include "runtime/transport/ofi/sequencer.hpp"

namespace yasmin::runtime::transport::ofi {

/// One libfabric endpoint, with a domain, a completion queue and buffers of its own, so that two of them
/// share no lock. It deals with the provider's ways of registering memory.
class Fabric {
public:
    /// The most that is sent at once.
    static constexpr std::size_t kLargestSend = kMaxPacket + 512;

    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void arrived(Bytes bytes) = 0;
        /// A send or an RDMA operation of `owner` is over. `failure` is 0 or an FI_* code.
        virtual void completed(void* owner, const RdmaOp* op, int failure) = 0;
    };

    struct Region {
        Owned<fid_mr> handle; // null if the memory could not be registered
        std::uint64_t address = 0, key = 0;
    };

    enum class WaitMode {
        busy,  // there is more to do
        timed, // nothing will announce more work
        sleep, // until the descriptor is readable
    };

    enum class Outcome { done, in_flight, try_later };
    /// Thrown when the provider turns an operation down, as it may while it cannot connect.
    struct Refused {
        int failure;
    };

    Fabric(Provider provider, std::size_t receive_buffers);
    Fabric(const Fabric&) = delete;
    ~Fabric() { shut(); }
    /// Stops all traffic. Regions must go after this, and before the fabric does.
    void shut() { endpoint_.reset(); }

    const Provider& provider() const { return provider_; }
    const std::string& name() const { return name_; }
    fi_addr_t add_address(std::string_view name);
    void remove_address(fi_addr_t address) { fi_av_remove(addresses_.get(), &address, 1, 0); }

    /// Lets peers read and write this memory.
    Region open(std::span<std::byte> memory) {
        return register_memory(memory, FI_REMOTE_READ | FI_REMOTE_WRITE);
    }

    /// Sends the pieces as one message. They are copied.
    Outcome send(fi_addr_t to, std::initializer_list<Bytes> pieces, void* owner);
    /// The listener will not hear of these sends. After a broken connection, some never complete.
    void disown_sends(const void* owner);
    /// A write completes when the target has the bytes.
    Outcome start(fi_addr_t at, const RdmaOp& op, void* owner);

    /// Lets the provider work, and reports what is over. Tells whether anything was.
    bool progress(Listener& listener);
    /// Whether its descriptor has become readable since the last call. A peer's read or write that
    /// the provider serves in software shows in no other way.
    bool has_new_activity();
    /// Negative if the provider has none.
    int descriptor() const { return descriptor_; }
    /// Call after `progress` has found nothing. The answer holds until the next call into the provider.
    WaitMode try_wait();

private:
    struct Request {
        fi_context2 context{}; // first, so that a completion's context is the request
        enum class Kind { receive, small_send, large_send, op } kind{};
        Buffer buffer;
        Region buffer_region, op_region;
        RdmaOp op;
        void* owner = nullptr;
    };

    Region register_memory(std::span<std::byte> memory, std::uint64_t access);
    Region register_if_required(std::span<std::byte> memory, std::uint64_t access);
    Request& take_request(Request::Kind kind);
    Outcome outcome_of(ssize_t result, Request* request);
    bool is_request(const void* context) const;
    void post_receives();
    void finish(Request& request, std::size_t size, int failure, Listener& listener);

    Provider provider_;
    Owned<fid_fabric> fabric_;
    Owned<fid_domain> domain_;
    Owned<fid_cq> completions_;
    Owned<fid_av> addresses_;
    std::list<Request> requests_;
    std::vector<Request*> spare_[4]; // by kind
    Owned<fid_ep> endpoint_;
    std::string name_;
    int descriptor_ = -1;
    bool was_readable_ = false;
    unsigned failed_waits_ = 0; // in a row
};

} // namespace yasmin::runtime::transport::ofi
