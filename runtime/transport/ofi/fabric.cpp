#include "runtime/transport/ofi/fabric.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <sys/random.h>

#include <algorithm>

#include "runtime/support/poller.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kLargestInjected = 512, kLargestSmallSend = 8 << 10;
constexpr std::size_t kLongestName = 256;
constexpr int kKeyTries = 8;
constexpr unsigned kMaxFailedWaits = 32;

/// Calls a function that returns its object through an argument.
template <class Object, class Open>
void create(Owned<Object>& owner, const char* call, const Open& open) {
    Object* object = nullptr;
    checked_call(open(&object), call);
    owner.reset(object);
}

void* descriptor_of(const Fabric::Region& region) {
    return region.handle ? fi_mr_desc(region.handle.get()) : nullptr;
}

} // namespace

Fabric::Fabric(Provider provider, std::size_t receive_buffers) : provider_(std::move(provider)) {
    fi_info* info = provider_.info.get();
    if (info->ep_attr->max_msg_size < kLargestSend)
        fail("libfabric: {} has only short messages", provider_.name());
    preserving_signals([&] {
        create(fabric_, "fi_fabric",
               [&](auto** made) { return library().fabric(info->fabric_attr, made, nullptr); });
        create(domain_, "fi_domain",
               [&](auto** made) { return fi_domain(fabric_.get(), info, made, nullptr); });
        create(completions_, "fi_cq_open", [&](auto** made) {
            fi_cq_attr attributes{.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
            if (fi_cq_open(domain_.get(), &attributes, made, nullptr) == 0) return 0;
            attributes.wait_obj = FI_WAIT_NONE;
            return fi_cq_open(domain_.get(), &attributes, made, nullptr);
        });
        if (fi_control(&completions_->fid, FI_GETWAIT, &descriptor_) != 0) descriptor_ = -1;
        fi_av_attr table{.type = info->domain_attr->av_type};
        create(addresses_, "fi_av_open",
               [&](auto** made) { return fi_av_open(domain_.get(), &table, made, nullptr); });
        create(endpoint_, "fi_endpoint",
               [&](auto** made) { return fi_endpoint(domain_.get(), info, made, nullptr); });
        checked_call(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "fi_ep_bind");
        checked_call(fi_ep_bind(endpoint_.get(), &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
        checked_call(fi_enable(endpoint_.get()), "fi_enable");
    });
    std::size_t size = kLongestName;
    name_.resize(size);
    checked_call(fi_getname(&endpoint_->fid, name_.data(), &size), "fi_getname");
    name_.resize(size);

    std::vector<Request*> receives;
    while (receives.size() < receive_buffers) receives.push_back(&take_request(Request::Kind::receive));
    spare_[static_cast<int>(Request::Kind::receive)] = receives;
    post_receives();
}

fi_addr_t Fabric::add_address(std::string_view name) {
    char padded[kLongestName + 1] = {}; // the provider reads as much as its own names take
    name.copy(padded, kLongestName);
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    if (checked_call(fi_av_insert(addresses_.get(), padded, 1, &address, 0, nullptr), "fi_av_insert") != 1)
        fail("libfabric does not take a peer's address");
    return address;
}

Fabric::Region Fabric::register_memory(std::span<std::byte> memory, std::uint64_t access) {
    const std::size_t key_bits = 8 * std::clamp<std::size_t>(provider_.info->domain_attr->mr_key_size, 1, 8);
    fid_mr* handle = nullptr;
    int result = -FI_ENOKEY;
    for (int tries = 0; result == -FI_ENOKEY && tries < kKeyTries; ++tries) {
        std::uint64_t key = 0; // where the choice is ours, an outsider cannot guess it
        if (!(provider_.registration & FI_MR_PROV_KEY)) checked(getrandom(&key, sizeof key, 0), "getrandom");
        result = fi_mr_reg(domain_.get(), memory.data(), memory.size(), access, 0, key >> (64 - key_bits), 0,
                           &handle, nullptr);
    }
    if (result != 0) return {};
    Region region{Owned<fid_mr>(handle)};
    if ((provider_.registration & FI_MR_ENDPOINT) &&
        (fi_mr_bind(handle, &endpoint_->fid, 0) != 0 || fi_mr_enable(handle) != 0)) {
        return {};
    }
    region.key = fi_mr_key(handle);
    if (provider_.registration & FI_MR_VIRT_ADDR)
        region.address = reinterpret_cast<std::uintptr_t>(memory.data());
    return region;
}

Fabric::Region Fabric::register_if_required(std::span<std::byte> memory, std::uint64_t access) {
    if (!(provider_.registration & FI_MR_LOCAL)) return {};
    Region region = register_memory(memory, access);
    if (!region.handle) fail("libfabric cannot register {} bytes of memory (see ulimit -l)", memory.size());
    return region;
}

Fabric::Request& Fabric::take_request(Request::Kind kind) {
    std::vector<Request*>& spare = spare_[static_cast<int>(kind)];
    if (!spare.empty()) {
        Request& request = *spare.back();
        spare.pop_back();
        return request;
    }
    Request& request = requests_.emplace_back();
    request.kind = kind;
    if (kind == Request::Kind::op) return request;
    const std::size_t size = kind == Request::Kind::small_send ? kLargestSmallSend : kLargestSend;
    request.buffer = {std::make_unique_for_overwrite<std::byte[]>(size), size};
    request.buffer_region =
        register_if_required({request.buffer.bytes.get(), size}, FI_SEND | FI_RECV | FI_READ | FI_WRITE);
    return request;
}

Fabric::Outcome Fabric::outcome_of(ssize_t result, Request* request) {
    if (result == 0) return request ? Outcome::in_flight : Outcome::done;
    if (request) {
        request->op_region = {};
        spare_[static_cast<int>(request->kind)].push_back(request);
    }
    if (result != -FI_EAGAIN) throw Refused{static_cast<int>(-result)};
    return Outcome::try_later;
}

Fabric::Outcome Fabric::send(fi_addr_t to, std::initializer_list<Bytes> pieces, void* owner) {
    std::size_t size = 0;
    for (const Bytes piece : pieces) size += piece.size();
    const auto gather = [&](std::byte* start) {
        std::byte* next = start;
        for (const Bytes piece : pieces) copy_bytes(std::exchange(next, next + piece.size()), piece);
        return start;
    };
    if (size <= std::min(kLargestInjected, provider_.info->tx_attr->inject_size)) {
        std::byte bytes[kLargestInjected];
        return outcome_of(fi_inject(endpoint_.get(), gather(bytes), size, to), nullptr);
    }
    Request& request =
        take_request(size <= kLargestSmallSend ? Request::Kind::small_send : Request::Kind::large_send);
    request.owner = owner;
    return outcome_of(fi_send(endpoint_.get(), gather(request.buffer.bytes.get()), size,
                              descriptor_of(request.buffer_region), to, &request),
                      &request);
}

void Fabric::disown_sends(const void* owner) {
    for (Request& request : requests_) {
        if (request.kind != Request::Kind::op && request.owner == owner) request.owner = nullptr;
    }
}

Fabric::Outcome Fabric::start(fi_addr_t at, const RdmaOp& op, void* owner) {
    Request& request = take_request(Request::Kind::op);
    request.op = op;
    request.owner = owner;

    const bool writes = op.kind == RdmaOp::Kind::write;
    request.op_region = register_if_required(op.local, writes ? FI_WRITE : FI_READ);
    void* own = descriptor_of(request.op_region);
    const iovec local{op.local.data(), op.local.size()};
    const fi_rma_iov remote{op.address, op.local.size(), op.key};
    const fi_msg_rma message{&local, &own, 1, at, &remote, 1, &request, 0};
    return outcome_of(writes ? fi_writemsg(endpoint_.get(), &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                             : fi_readmsg(endpoint_.get(), &message, FI_COMPLETION),
                      &request);
}

void Fabric::post_receives() {
    for (std::vector<Request*>& spare = spare_[static_cast<int>(Request::Kind::receive)]; !spare.empty();
         spare.pop_back()) {
        Request& request = *spare.back();
        const ssize_t result = fi_recv(endpoint_.get(), request.buffer.bytes.get(), request.buffer.capacity,
                                       descriptor_of(request.buffer_region), FI_ADDR_UNSPEC, &request);
        if (result == -FI_EAGAIN) return;
        checked_call(result, "fi_recv");
    }
}

void Fabric::finish(Request& request, std::size_t size, int failure, Listener& listener) {
    if (request.kind == Request::Kind::receive) {
        if (!failure) listener.arrived({request.buffer.bytes.get(), size});
    } else if (request.kind == Request::Kind::op) {
        request.op_region = {};
        listener.completed(request.owner, &request.op, failure);
    } else if (request.owner) {
        listener.completed(request.owner, nullptr, failure);
    }
    spare_[static_cast<int>(request.kind)].push_back(&request);
}

bool Fabric::progress(Listener& listener) {
    post_receives(); // not before, so that the answer to what came last has left first
    fi_cq_msg_entry entries[8];
    const ssize_t count = fi_cq_read(completions_.get(), entries, std::size(entries));
    if (count == -FI_EAGAIN) return false;
    failed_waits_ = 0;
    if (count == -FI_EAVAIL) {
        struct {
            fi_cq_err_entry entry;
            std::byte later_fields[64];
        } error{};
        // An injected send has no request. Its loss shows when its packet stays unacknowledged.
        if (fi_cq_readerr(completions_.get(), &error.entry, 0) == 1 && is_request(error.entry.op_context))
            finish(*static_cast<Request*>(error.entry.op_context), 0,
                   error.entry.err ? error.entry.err : FI_EIO, listener);
        return true;
    }
    for (const fi_cq_msg_entry& entry : std::span(entries, checked_call(count, "fi_cq_read")))
        finish(*static_cast<Request*>(entry.op_context), entry.len, 0, listener);
    return count > 0;
}

bool Fabric::is_request(const void* context) const {
    return std::any_of(requests_.begin(), requests_.end(),
                       [&](const Request& request) { return &request == context; });
}

bool Fabric::has_new_activity() {
    const bool readable = descriptor_ >= 0 && await_readable(descriptor_, Time{});
    return !std::exchange(was_readable_, readable) && readable; // some providers never clear it
}

Fabric::WaitMode Fabric::try_wait() {
    if (descriptor_ < 0) return WaitMode::timed;
    fid* queue = &completions_->fid;
    if (fi_trywait(fabric_.get(), &queue, 1) == FI_SUCCESS && !await_readable(descriptor_, Time{})) {
        failed_waits_ = 0;
        return WaitMode::sleep;
    }
    if (failed_waits_ == kMaxFailedWaits)
        return WaitMode::timed; // some providers never clear their descriptor
    ++failed_waits_;
    return WaitMode::busy;
}

} // namespace yasmin::runtime::transport::ofi
