// Messages from any node for the server of host 0 of 3, which has a segment of each kind and a heap, and
// whose one rank takes faults meanwhile.
#include "runtime/heap/arena.hpp"
#include "runtime/server/memory_service.hpp"
#include "tests/fuzz/runtime_input.hpp"

namespace yasmin::fuzz {
namespace {

using namespace runtime;

constexpr std::uint32_t kHosts = 3;
constexpr Id kSegments = 4, kHeap = 4; // numbered from 1
constexpr std::size_t kPagesPerPart = 4;
constexpr std::uintptr_t kSpacing = 1 << 24;

/// Takes messages, and sends them nowhere.
class NullEndpoint final : public Endpoint {
public:
    std::byte* compose(Node to, const Message& message) override {
        FUZZ_CHECK(to < 2 * kHosts && message.size <= kMaxPayload);
        return (payload_ = std::make_unique<std::byte[]>(message.size)).get();
    }
    void flush() override { payload_.reset(); }
    std::size_t backlog(Node) const override { return 0; }

    // A server's services use none of these.
    std::string address() const override { std::abort(); }
    void join(const AddressTable&, Receiver&) override { std::abort(); }
    std::unique_ptr<Endpoint> open_context() override { std::abort(); }
    void expose(Id, std::span<std::byte>) override { std::abort(); }
    void withdraw(Id) override { std::abort(); }
    void put(Node, Place, Bytes, Order) override { std::abort(); }
    void get(Node, Place, std::span<std::byte>, Pending*, Order) override { std::abort(); }
    void atomic(Node, Place, const Atomic&, void*, Pending*) override { std::abort(); }
    void drain(Pending&) override { std::abort(); }
    void drain(Node, Pending&) override { std::abort(); }
    bool congested() const override { std::abort(); }
    bool poll() override { std::abort(); }
    bool quick_poll() override { std::abort(); }
    int descriptor() const override { std::abort(); }
    void close() override { std::abort(); }
    bool closed() const override { std::abort(); }

private:
    std::unique_ptr<std::byte[]> payload_;
};

SegmentPlan plan_of(Id id) {
    const std::size_t part = id == kHeap ? 2 * Arena::kChunk : kPagesPerPart * page_size();
    SegmentPlan plan{id,
                     static_cast<int>((id - 1) % 3),
                     id * kSpacing,
                     {{}, kHosts * part, kHosts * part},
                     id == kHeap ? Arena::bookkeeping_size(part) : 0};
    for (std::uint32_t host = 0; host < kHosts; ++host)
        plan.layout.parts.push_back({host * part, host, host});
    return plan;
}

/// Checks that the server touches nothing but the rank's segments.
class CheckedView final : public View {
public:
    explicit CheckedView(const Fault& next) : next_(next) {}

    int descriptor() const override { return -1; }
    void collect(std::vector<Fault>& faults) override { faults.push_back(next_); }
    void expect_read_only(AddressRange range) override { check(range); }
    std::size_t fill(AddressRange range, const std::byte*, Access) override { return check(range), 0; }
    void write_protect(AddressRange range) override { check(range); }
    void allow_writes(AddressRange range) override { check(range); }
    void expect_removal(AddressRange range) override { check(range); }
    void resume(const Fault& fault, AddressRange range, Access access) override {
        FUZZ_CHECK(fault.address - range.start < range.size && access >= fault.need);
    }

private:
    static void check(AddressRange range) {
        const Id id = range.start / kSpacing;
        FUZZ_CHECK(id >= 1 && id <= kSegments &&
                   range.start % kSpacing + range.size <= plan_of(id).mapped_size());
    }

    const Fault& next_;
};

} // namespace

void server(std::string_view bytes) {
    AddressTable address_table{.hosts = std::vector<AddressTable::Host>(kHosts)};
    for (Node node = 0; node < 2 * kHosts; ++node) address_table.nodes.push_back({node % kHosts});
    const Mapping control_block = Mapping::zeroes(ControlBlock::size_for(1));
    NullEndpoint endpoint;
    Fault fault;
    CheckedView view(fault);
    MemoryService service(endpoint, address_table, 0, *reinterpret_cast<ControlBlock*>(control_block.data()));
    for (Id id = 1; id <= kSegments; ++id)
        service.attach(0, view, plan_of(id), make_memory_file("fuzz", plan_of(id).file_size()));

    for (Input input(bytes); !input.empty();) {
        const std::uint8_t choice = input.byte();
        const Id id = choice / 8 % kSegments + 1;
        if (choice % 8 < 2 * kHosts) {
            Message message = message_from(input);
            const std::string payload = payload_from(input, page_size());
            message.size = payload.size();
            service.take(choice % 8, message, bytes_in(payload));
        } else if (choice % 8 == 6) {
            fault = {id * kSpacing + input.byte() % (kHosts * kPagesPerPart) * page_size(), choice / 32 % 4,
                     choice < 128 ? Access::read : Access::write};
            service.take_faults(0, view);
        } else {
            service.detach(0, id);
        }
        service.proceed();
    }
}

} // namespace yasmin::fuzz
