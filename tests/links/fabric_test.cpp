// Two endpoints in one process, over libfabric's tcp provider on the loopback interface.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <thread>

#include "runtime/transport/ofi/ofi_endpoint.hpp"
#include "tests/links/random_puts.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr Id kSegment = 7;
constexpr std::size_t kWords = 1 << 19;
// The deprecated name for FI_MR_VIRT_ADDR, FI_MR_ALLOCATED and FI_MR_PROV_KEY, which binds any provider.
constexpr int kBasicRegistration = 1;

struct FailingReceiver : Receiver {
    void receive(Node, const Message&, Bytes) override { ADD_FAILURE() << "a message"; }
    void lost(Node, std::string_view reason) override { fail("lost: {}", reason); }
};

/// The provider here keeps no order: it completes what is in flight at random. Some writes fail, before
/// or after they take effect.
TEST(Sequencer, LooseWritesRunTogetherButNotAcrossAFenceOrderedPutOrSharedByte) {
    fi_ep_attr limits{.max_msg_size = 8 * RandomPuts::kSlotWords * 4};
    const Provider provider{std::make_shared<fi_info>(fi_info{.ep_attr = &limits})};
    unsigned overtaken = 0;
    for (unsigned seed = 1; seed <= 100; ++seed) {
        std::mt19937 random(seed);
        RandomPuts series(random);
        std::vector<std::uint64_t> memory(RandomPuts::kWords);
        const Exposed exposed{{kSegment, std::as_writable_bytes(std::span(memory))}};
        BufferPool pool;
        FailingReceiver receiver;
        Peer origin(1, pool, exposed, receiver), target(0, pool, exposed, receiver);
        origin.provider = &provider;
        origin.add_window({.start = {kSegment}, .size = 8 * RandomPuts::kWords, .is_open = true});
        for (const RandomPuts::Put& put : series.puts) {
            if (put.after_fence) origin.fence();
            origin.put(put.place(kSegment), put.bytes(), put.order);
        }
        Pending pending = 0;
        origin.drain(pending);
        for (std::vector<RdmaOp> running; pending > 0;) {
            for (; const RdmaOp* op = origin.rdma.next(); origin.rdma.started()) running.push_back(*op);
            for (auto [from, to] : {std::pair(&origin, &target), {&target, &origin}}) {
                if (const auto sent = from->next_outgoing())
                    to->receive_packet(sent->header, sent->packet ? sent->packet->own() : Bytes());
            }
            ASSERT_TRUE(series.allow(memory)) << "seed " << seed;
            if (running.empty()) continue;
            const auto write = running.begin() + random() % running.size();
            const bool succeeds = random() % 8 != 0;
            if (succeeds || random() % 2) copy_bytes(&memory[write->address / 8], write->local);
            origin.rdma.completed(write->id, succeeds);
            running.erase(write);
            ASSERT_TRUE(series.allow(memory)) << "seed " << seed;
        }
        ASSERT_TRUE(memory == series.outcome() && origin.rdma.unwritten() == 0) << "seed " << seed;
        overtaken += series.were_overtaken;
    }
    EXPECT_GT(overtaken, 20U);
}

TEST(Sequencer, OrderedWritesStartAgainFromTheFirstThatFailedAndHoldBackLaterPackets) {
    BufferPool pool;
    Stream stream(pool);
    Sequencer rdma(stream);
    Pending pending = 0;
    const auto start_all = [&] {
        std::vector<std::uint64_t> ids;
        for (; const RdmaOp* op = rdma.next(); rdma.started()) ids.push_back(op->id);
        return ids;
    };
    for (int count = 0; count < 3; ++count)
        rdma.add({.kind = RdmaOp::Kind::write, .may_join = true, .pending = &pending});
    ASSERT_EQ(start_all().size(), 3U);
    rdma.completed(0, true);
    rdma.completed(1, false);
    EXPECT_TRUE(start_all().empty());
    rdma.completed(2, true);
    EXPECT_EQ(start_all(), (std::vector<std::uint64_t>{1, 2}));
    rdma.completed(1, true);
    EXPECT_TRUE(pending == 1 && rdma.holds_back(1));
    rdma.completed(2, true);
    EXPECT_TRUE(pending == 0 && !rdma.holds_back(1));
}

/// The parameter tells whether the provider is to demand what RDMA hardware does.
struct OverFabric : testing::TestWithParam<bool> {
    void SetUp() override {
        setenv("FI_PROVIDER", "tcp;ofi_rxm", false);
        Provider provider =
            find_provider({false, "lo", GetParam() ? kBasicRegistration : kRegistrationModes});
        if (GetParam())
            provider.registration = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
        origin = std::make_unique<OfiEndpoint>(0, provider);
        target = std::make_unique<OfiEndpoint>(1, provider);
        address_table = {.hosts = {{"here"}}, .nodes = {{0, origin->address()}, {0, target->address()}, {}}};
        origin->join(address_table, receiver);
        target->join(address_table, receiver);
        target->expose(kSegment, std::as_writable_bytes(std::span(memory)));
    }

    void finish(Endpoint& endpoint, const Pending& pending) {
        endpoint.flush();
        while (pending > 0) {
            endpoint.poll();
            target->poll();
        }
    }
    void drain(Endpoint& endpoint) {
        Pending pending = 0;
        endpoint.drain(pending);
        finish(endpoint, pending);
    }

    std::vector<std::uint64_t> memory = std::vector<std::uint64_t>(kWords);
    AddressTable address_table;
    FailingReceiver receiver;
    std::unique_ptr<Endpoint> origin, target;
};

TEST_P(OverFabric, PutsAndAtomicsOfAllSizesTakeEffectInOrder) {
    std::vector<std::uint64_t> source(kWords), model(kWords), fetched(kWords);
    std::iota(source.begin(), source.end(), 1);
    std::mt19937 random(1);
    const std::unique_ptr<Endpoint> context = origin->open_context();
    for (int round = 0; round < 30; ++round) {
        Endpoint& endpoint = round % 3 == 2 ? *context : *origin;
        const std::size_t area = round % 2 * (kWords / 2 - 10000); // the second spans two pinned windows
        for (int count = 0; count < 20; ++count) {
            const std::size_t at = area + random() % 10000, words = random() % 2 ? 1 + random() % 30000 : 1;
            if (random() % 4 == 0) {
                endpoint.atomic(1, {kSegment, 8 * at}, {Atomic::Op::add, 8, 5}, nullptr, nullptr);
                model[at] += 5;
                continue;
            }
            const auto part = std::span(source).subspan(random() % 100000, words);
            endpoint.put(1, {kSegment, 8 * at}, std::as_bytes(part), Order(random() % 4 != 0));
            if (random() % 8 == 0) endpoint.fence();
            std::copy(part.begin(), part.end(), &model[at]);
        }
        if (round % 4)
            endpoint.get(1, {kSegment, 0}, std::as_writable_bytes(std::span(fetched)), nullptr, Order::loose);
        drain(endpoint);
        ASSERT_TRUE(memory == model && (round % 4 == 0 || fetched == model)) << "round " << round;
    }
}

TEST_P(OverFabric, AtomicsGiveWhatTheProcessorsWouldAndAreAtomicAgainstThem) {
    std::atomic<bool> stop = false;
    std::uint64_t local_adds = 0, remote_adds = 0, model = 0;
    std::thread neighbour([&] {
        for (; !stop; ++local_adds) Atomic{Atomic::Op::add, 8, 1}.apply(&memory[0]);
    });
    std::mt19937_64 random(1);
    for (; remote_adds < 500; ++remote_adds) {
        const std::uint32_t width = random() % 2 ? 4 : 8;
        const Atomic atomic{static_cast<Atomic::Op>(random() % 7), width, random(), random() % 2 ? model : 0};
        std::uint64_t before = 0, ignored = 0;
        Pending pending = 0;
        origin->atomic(1, {kSegment, 8}, atomic, &before, &pending);
        finish(*origin, pending);
        EXPECT_EQ(before, atomic.apply(&model));
        origin->atomic(1, {kSegment, 0}, {Atomic::Op::add, 8, 1}, &ignored, &pending);
        finish(*origin, pending);
    }
    stop = true;
    neighbour.join();
    EXPECT_EQ(memory[0], local_adds + remote_adds);
    EXPECT_EQ(memory[1], model);
}

TEST_P(OverFabric, TheProviderItselfMovesLargeTransfersAndAwaitedGets) {
    std::vector<std::uint64_t> source(kWords / 4, 1);
    for (int round = 0; round < 2; ++round) { // the first asks for the window
        origin->put(1, {kSegment, 0}, std::as_bytes(std::span(source)), Order::kept);
        drain(*origin);
    }
    std::vector<std::uint64_t> replacement(kWords);
    target->expose(kSegment, std::as_writable_bytes(std::span(replacement))); // where packets would go
    std::fill(source.begin(), source.end(), 2);
    origin->put(1, {kSegment, 0}, std::as_bytes(std::span(source)), Order::kept);
    drain(*origin);
    std::uint64_t fetched = 0;
    Pending pending = 0;
    origin->get(1, {kSegment, 0}, std::as_writable_bytes(std::span(&fetched, 1)), &pending, Order::kept);
    finish(*origin, pending);
    EXPECT_EQ(fetched, GetParam() ? 0U : 2U); // a small get is not worth registering its destination
    EXPECT_EQ(memory[0], 2U);
    EXPECT_EQ(replacement[0], 0U);
}

INSTANTIATE_TEST_SUITE_P(, OverFabric, testing::Bool());

} // namespace
} // namespace yasmin::runtime::transport::ofi
