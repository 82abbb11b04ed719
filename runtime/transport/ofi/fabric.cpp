#include "runtime/transport/ofi/fabric.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_ext.h>
#include <rdma/fi_rma.h>
#include <sys/random.h>

#include <algorithm>

#include "runtime/support/poller.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kLargestInjected = 512, kLargestSmallSend = 8 << 10;
constexpr std::size_t kLongestName = 256;
constexpr int kKeyTries = 8;
constexpr unsigned kMostRefusals = 32;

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

fi_op operation_for(Atomic::Op op) {
    switch (op) {
        case Atomic::Op::swap: return FI_ATOMIC_WRITE;
        case Atomic::Op::add: return FI_SUM;
        case Atomic::Op::bit_and: return FI_BAND;
        case Atomic::Op::bit_or: return FI_BOR;
        case Atomic::Op::bit_xor: return FI_BXOR;
        case Atomic::Op::compare_swap: return FI_CSWAP;
        default: return FI_ATOMIC_READ;
    }
}

fi_datatype type_for(const Atomic& atomic) { return atomic.width == 4 ? FI_UINT32 : FI_UINT64; }

/// Versions of EFA that do not know this option all emulate.
bool has_atomics_on_card(fid_ep& efa) {
    constexpr int kEmulatedAtomics = FI_OPT_EFA_RNR_RETRY + 3; // FI_OPT_EFA_EMULATED_ATOMICS in later headers
    bool emulated = true;
    std::size_t size = sizeof emulated;
    return fi_getopt(&efa.fid, FI_OPT_ENDPOINT, kEmulatedAtomics, &emulated, &size) == 0 && !emulated;
}

} // namespace

Fabric::Fabric(Provider provider, std::size_t receive_buffers) : provider_(std::move(provider)) {
    fi_info* info = provider_.info.get();
    if (info->ep_attr->max_msg_size < kLargestSend)
        fail("libfabric: {} has only short messages", provider_.name());
    sparing_signals([&] {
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
    if (provider_.atomics) provider_.atomics = query_atomics();

    std::vector<Job*> receives;
    while (receives.size() < receive_buffers) receives.push_back(&take_job(Job::Kind::receive));
    spare_[static_cast<int>(Job::Kind::receive)] = receives;
    post_receives();
}

std::uint32_t Fabric::query_atomics() const {
    if (provider_.name() == "efa" && has_atomics_on_card(*endpoint_)) return 0;
    using enum Atomic::Op;
    std::uint32_t offered = 0;
    for (const Atomic::Op op : {load, swap, add, bit_and, bit_or, bit_xor, compare_swap}) {
        for (const Atomic atomic : {Atomic{op, 4}, Atomic{op, 8}}) {
            fi_atomic_attr limits{};
            if (fi_query_atomic(domain_.get(), type_for(atomic), operation_for(op), &limits,
                                op == compare_swap ? FI_COMPARE_ATOMIC : FI_FETCH_ATOMIC) == 0)
                offered |= Provider::bit_of(atomic);
        }
    }
    return offered;
}

fi_addr_t Fabric::add_address(std::string_view name) {
    char padded[kLongestName + 1] = {}; // the provider reads as much as its own names take
    name.copy(padded, kLongestName);
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    if (checked_call(fi_av_insert(addresses_.get(), padded, 1, &address, 0, nullptr), "fi_av_insert") != 1)
        fail("libfabric does not take a peer's address");
    return address;
}

Fabric::Region Fabric::enrol(std::span<std::byte> memory, std::uint64_t access) {
    const std::size_t key_bits = 8 * std::clamp<std::size_t>(provider_.info->domain_attr->mr_key_size, 1, 8);
    fid_mr* handle = nullptr;
    int result = -FI_ENOKEY;
    for (int tries = 0; result == -FI_ENOKEY && tries < kKeyTries; ++tries) {
        std::uint64_t key = 0; // where the choice is ours, a stranger cannot guess it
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

Fabric::Region Fabric::enrol_if_demanded(std::span<std::byte> memory, std::uint64_t access) {
    if (!(provider_.registration & FI_MR_LOCAL)) return {};
    Region region = enrol(memory, access);
    if (!region.handle) fail("libfabric cannot register {} bytes of memory (see ulimit -l)", memory.size());
    return region;
}

Fabric::Job& Fabric::take_job(Job::Kind kind) {
    std::vector<Job*>& spare = spare_[static_cast<int>(kind)];
    if (!spare.empty()) {
        Job& job = *spare.back();
        spare.pop_back();
        return job;
    }
    const std::size_t size = kind == Job::Kind::step         ? 3 * sizeof(std::uint64_t)
                             : kind == Job::Kind::small_send ? kLargestSmallSend
                                                             : kLargestSend;
    Job& job = jobs_.emplace_back();
    job.kind = kind;
    job.buffer = {std::make_unique_for_overwrite<std::byte[]>(size), size};
    job.buffer_region =
        enrol_if_demanded({job.buffer.bytes.get(), size}, FI_SEND | FI_RECV | FI_READ | FI_WRITE);
    return job;
}

Fabric::Outcome Fabric::outcome_of(ssize_t result, Job* job) {
    if (result == 0) return job ? Outcome::under_way : Outcome::done;
    if (job) {
        job->step_region = {};
        spare_[static_cast<int>(job->kind)].push_back(job);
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
    Job& job = take_job(size <= kLargestSmallSend ? Job::Kind::small_send : Job::Kind::large_send);
    job.owner = owner;
    return outcome_of(fi_send(endpoint_.get(), gather(job.buffer.bytes.get()), size,
                              descriptor_of(job.buffer_region), to, &job),
                      &job);
}

/// The job's buffer holds the old value, the operand and the value to compare with.
ssize_t Fabric::post_atomic(fi_addr_t at, Job& job) {
    const Step& step = job.step;
    std::byte *before = job.buffer.bytes.get(), *operand = before + 8, *expected = before + 16;
    step.atomic.deliver(step.atomic.operand, operand);
    step.atomic.deliver(step.atomic.expected, expected);
    void* own = descriptor_of(job.buffer_region);
    const fi_datatype type = type_for(step.atomic);
    const fi_op operation = operation_for(step.atomic.op);
    if (operation == FI_CSWAP) {
        return fi_compare_atomic(endpoint_.get(), operand, 1, own, expected, own, before, own, at,
                                 step.address, step.key, type, operation, &job);
    }
    return fi_fetch_atomic(endpoint_.get(), operand, 1, own, before, own, at, step.address, step.key, type,
                           operation, &job);
}

Fabric::Outcome Fabric::start(fi_addr_t at, const Step& step, void* owner) {
    Job& job = take_job(Job::Kind::step);
    job.step = step;
    job.owner = owner;
    if (step.kind == Step::Kind::atomic) return outcome_of(post_atomic(at, job), &job);

    const bool writes = step.kind == Step::Kind::write;
    job.step_region = enrol_if_demanded(step.local, writes ? FI_WRITE : FI_READ);
    void* own = descriptor_of(job.step_region);
    const iovec local{step.local.data(), step.local.size()};
    const fi_rma_iov remote{step.address, step.local.size(), step.key};
    const fi_msg_rma message{&local, &own, 1, at, &remote, 1, &job, 0};
    return outcome_of(writes ? fi_writemsg(endpoint_.get(), &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                             : fi_readmsg(endpoint_.get(), &message, FI_COMPLETION),
                      &job);
}

void Fabric::post_receives() {
    for (std::vector<Job*>& spare = spare_[static_cast<int>(Job::Kind::receive)]; !spare.empty();
         spare.pop_back()) {
        Job& job = *spare.back();
        const ssize_t result = fi_recv(endpoint_.get(), job.buffer.bytes.get(), job.buffer.capacity,
                                       descriptor_of(job.buffer_region), FI_ADDR_UNSPEC, &job);
        if (result == -FI_EAGAIN) return;
        checked_call(result, "fi_recv");
    }
}

void Fabric::finish(Job& job, std::size_t size, int failure, Listener& listener) {
    if (job.kind == Job::Kind::receive) {
        if (!failure) listener.arrived({job.buffer.bytes.get(), size});
    } else if (job.kind == Job::Kind::step) {
        job.step_region = {};
        if (job.step.kind == Step::Kind::atomic && !failure)
            copy_bytes(job.step.local.data(), {job.buffer.bytes.get(), job.step.local.size()});
        listener.completed(job.owner, &job.step, failure);
    } else {
        listener.completed(job.owner, nullptr, failure);
    }
    spare_[static_cast<int>(job.kind)].push_back(&job);
}

bool Fabric::progress(Listener& listener) {
    post_receives(); // not before, so that the answer to what came last has left first
    fi_cq_msg_entry entries[8];
    const ssize_t count = fi_cq_read(completions_.get(), entries, std::size(entries));
    if (count == -FI_EAGAIN) return false;
    refusals_ = 0;
    if (count == -FI_EAVAIL) {
        struct {
            fi_cq_err_entry entry;
            std::byte later_fields[64];
        } error{};
        // An injected send has no job. Its loss shows when its packet stays unacknowledged.
        if (fi_cq_readerr(completions_.get(), &error.entry, 0) == 1 && is_job(error.entry.op_context))
            finish(*static_cast<Job*>(error.entry.op_context), 0, error.entry.err ? error.entry.err : FI_EIO,
                   listener);
        return true;
    }
    for (const fi_cq_msg_entry& entry : std::span(entries, checked_call(count, "fi_cq_read")))
        finish(*static_cast<Job*>(entry.op_context), entry.len, 0, listener);
    return count > 0;
}

bool Fabric::is_job(const void* context) const {
    return std::any_of(jobs_.begin(), jobs_.end(), [&](const Job& job) { return &job == context; });
}

bool Fabric::is_stirring() {
    const bool readable = descriptor_ >= 0 && await_readable(descriptor_, Time{});
    return !std::exchange(was_readable_, readable) && readable; // some providers never clear it
}

Fabric::Rest Fabric::ask_to_rest() {
    if (descriptor_ < 0) return Rest::nap;
    fid* queue = &completions_->fid;
    if (fi_trywait(fabric_.get(), &queue, 1) == FI_SUCCESS && !await_readable(descriptor_, Time{})) {
        refusals_ = 0;
        return Rest::sleep;
    }
    if (refusals_ == kMostRefusals) return Rest::nap; // some providers never clear their descriptor
    ++refusals_;
    return Rest::none;
}

} // namespace yasmin::runtime::transport::ofi
