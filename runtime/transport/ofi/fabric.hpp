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
        /// A send or a step of `owner` is over. `failure` is 0 or an FI_* code.
        virtual void completed(void* owner, const Step* step, int failure) = 0;
    };

    struct Region {
        Owned<fid_mr> handle; // null if the memory could not be registered
        std::uint64_t address = 0, key = 0;
    };

    enum class Rest {
        none,  // there is more to do
        nap,   // nothing will announce more work
        sleep, // until the descriptor is readable
    };

    enum class Outcome { done, under_way, try_later };
    /// Thrown when the provider turns an operation down for good.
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
    Region open(std::span<std::byte> memory) { return enrol(memory, FI_REMOTE_READ | FI_REMOTE_WRITE); }

    /// Sends the pieces as one message. They are copied.
    Outcome send(fi_addr_t to, std::initializer_list<Bytes> pieces, void* owner);
    /// A write completes when the target has the bytes.
    Outcome start(fi_addr_t at, const Step& step, void* owner);

    /// Lets the provider work, and reports what is over. Tells whether anything was.
    bool progress(Listener& listener);
    /// Whether its descriptor has become readable since the last call. A peer's read, write or atomic that
    /// the provider serves in software shows in no other way.
    bool is_stirring();
    /// Negative if the provider has none.
    int descriptor() const { return descriptor_; }
    /// Call after `progress` has found nothing. The answer holds until the next call into the provider.
    Rest ask_to_rest();

private:
    struct Job {
        fi_context2 context{}; // first, so that a completion's context is the job
        enum class Kind { receive, small_send, large_send, step } kind{};
        Buffer buffer;
        Region buffer_region, step_region;
        Step step;
        void* owner = nullptr;
    };

    std::uint32_t query_atomics() const;
    Region enrol(std::span<std::byte> memory, std::uint64_t access);
    Region enrol_if_demanded(std::span<std::byte> memory, std::uint64_t access);
    Job& take_job(Job::Kind kind);
    Outcome outcome_of(ssize_t result, Job* job);
    ssize_t post_atomic(fi_addr_t at, Job& job);
    bool is_job(const void* context) const;
    void post_receives();
    void finish(Job& job, std::size_t size, int failure, Listener& listener);

    Provider provider_;
    Owned<fid_fabric> fabric_;
    Owned<fid_domain> domain_;
    Owned<fid_cq> completions_;
    Owned<fid_av> addresses_;
    std::list<Job> jobs_;
    std::vector<Job*> spare_[4]; // by kind
    Owned<fid_ep> endpoint_;
    std::string name_;
    int descriptor_ = -1;
    bool was_readable_ = false;
    unsigned refusals_ = 0; // to rest, in a row
};

} // namespace yasmin::runtime::transport::ofi
