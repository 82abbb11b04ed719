// Drives the coherence protocol through seeded orders of messages, accesses, prefetches and evictions.
#include "runtime/coherence/page_protocol.hpp"

#include <gmock/gmock.h>

#include <deque>
#include <random>

namespace yasmin::runtime {
namespace {

using Word = std::uint64_t; // a page holds one

enum class Defect { none, ignores_recalls, forgets_write_protection, returns_stale_contents };

struct Parcel {
    PageMessage message;
    std::vector<Word> contents;
};

class Cluster {
public:
    Cluster(unsigned seed, std::uint32_t hosts, std::uint64_t pages, Defect defect)
        : random_(seed), latest_(pages), defect_(defect) {
        const std::uint64_t part = 1 + pick(4), longest_run = 1 + pick(4);
        for (std::uint32_t host = 0; host < hosts; ++host) {
            hosts_.emplace_back(*this,
                                PageProtocol::Shape{host, hosts, pages, sizeof(Word), longest_run,
                                                    [=](std::uint64_t page) { return page / part % hosts; }});
        }
    }

    /// Throws at the first violation.
    void run(int steps) {
        for (int step = 0; step < steps; ++step) {
            Host& host = hosts_[pick(hosts_.size())];
            const std::uint64_t first = pick(latest_.size());
            const Run run{first, 1 + pick(latest_.size() - first)};
            switch (pick(12)) {
                case 0: host.protocol.want(run, any_access()); break;
                case 1: host.protocol.evict(run); break;
                case 2: host.protocol.offer(first, pick(hosts_.size())); break;
                case 3:
                case 4:
                case 5: host.step(host.threads[pick(2)], true); break;
                default: deliver_one();
            }
            check_single_writer();
        }
        finish();
    }

    int accesses = 0;

private:
    struct Frame {
        bool present = false, writable = false;
        Word value = 0;
    };
    /// One access, which may need two neighbouring pages at once.
    struct Thread {
        bool busy = false;
        Run run;
        Access need = Access::none;
        std::vector<std::uint64_t> holds;
    };

    struct Host : PageProtocol::Actions {
        Host(Cluster& owner, PageProtocol::Shape shape)
            : cluster(owner), self(shape.self), frames(shape.pages), protocol(std::move(shape), *this) {}

        void send(std::uint32_t to, const PageMessage& message) override {
            Parcel parcel{message};
            for (std::uint64_t i = 0; message.content == PageMessage::Content::bytes && i < message.run.count;
                 ++i) {
                const Frame& frame = frames[message.run.first + i];
                if (!frame.present) fail("an absent page is sent");
                const bool stale = cluster.defect_ == Defect::returns_stale_contents &&
                                   message.kind == PageMessage::Kind::write_back;
                parcel.contents.push_back(stale ? 0 : frame.value);
            }
            cluster.wires_[{self, to}].push_back(std::move(parcel));
        }
        void install(Run run, Bytes contents, Access access) override {
            for (std::uint64_t page = run.first; page < run.end(); ++page) {
                if (frames[page].present) fail("a page is installed twice");
                frames[page] = {true, access == Access::write, contents.empty() ? 0 : take<Word>(contents)};
            }
        }
        void forbid_writes(Run run) override {
            if (cluster.defect_ == Defect::forgets_write_protection) return;
            for (std::uint64_t page = run.first; page < run.end(); ++page) frames[page].writable = false;
        }
        void remove(Run run) override { std::fill_n(frames.begin() + run.first, run.count, Frame{}); }

        void step(Thread& thread, bool may_start) {
            if (!thread.busy) {
                end_holds(thread, 0);
                if (!may_start) return;
                const std::uint64_t first = cluster.pick(frames.size());
                thread = {
                    true, {first, first + 1 < frames.size() ? 1 + cluster.pick(2) : 1}, cluster.any_access()};
            }
            for (std::uint64_t page = thread.run.first; page < thread.run.end(); ++page) {
                if (protocol.access(page) == Access::write) frames[page].writable = true;
                if (!frames[page].present || (thread.need == Access::write && !frames[page].writable))
                    return fault(thread, page);
            }
            for (std::uint64_t page = thread.run.first; page < thread.run.end(); ++page) {
                if (frames[page].value != cluster.latest_[page]) fail("a read misses the last write");
                if (thread.need == Access::write)
                    frames[page].value = cluster.latest_[page] = ++cluster.writes_;
            }
            thread.busy = false;
            ++cluster.accesses;
        }

        void fault(Thread& thread, std::uint64_t page) {
            if (thread.holds.empty() || thread.holds.back() != page) {
                end_holds(thread, page);
                protocol.hold(page, thread.need);
                thread.holds.push_back(page);
            }
            protocol.want({page}, thread.need);
        }

        void end_holds(Thread& thread, std::uint64_t from) {
            for (; !thread.holds.empty() && thread.holds.back() >= from; thread.holds.pop_back()) {
                protocol.let_go(thread.holds.back(), thread.need);
            }
        }

        Cluster& cluster;
        std::uint32_t self;
        std::vector<Frame> frames;
        PageProtocol protocol;
        Thread threads[2];
    };

    std::uint64_t pick(std::uint64_t below) { return random_() % below; }
    Access any_access() { return pick(2) ? Access::read : Access::write; }

    bool deliver_one() {
        if (wires_.empty()) return false;
        const auto wire = std::next(wires_.begin(), pick(wires_.size()));
        const auto [from, to] = wire->first;
        const Parcel parcel = std::move(wire->second.front());
        wire->second.pop_front();
        if (wire->second.empty()) wires_.erase(wire);

        const PageMessage& message = parcel.message;
        if (defect_ == Defect::ignores_recalls && message.kind == PageMessage::Kind::recall &&
            hosts_[to].protocol.access(message.run.first) == Access::read) {
            hosts_[to].send(
                from, {PageMessage::Kind::release, Access::none, PageMessage::Content::none, message.run});
        } else {
            hosts_[to].protocol.receive(from, message, std::as_bytes(std::span(parcel.contents)));
        }
        return true;
    }

    void check_single_writer() const {
        for (std::size_t page = 0; page < latest_.size(); ++page) {
            int holders = 0, writers = 0;
            for (const Host& host : hosts_) {
                holders += host.frames[page].present;
                writers += host.frames[page].writable;
            }
            if (writers > 0 && holders > 1) fail("a page has a writer beside another holder");
        }
    }

    /// With no new work, every access that has begun must end.
    void finish() {
        for (int round = 0; round < 1000; ++round) {
            bool busy = false;
            while (deliver_one()) busy = true;
            for (Host& host : hosts_) {
                for (Thread& thread : host.threads) {
                    busy |= thread.busy || !thread.holds.empty();
                    host.step(thread, false);
                }
            }
            if (!busy) return;
        }
        fail("an access never ends");
    }

    std::mt19937_64 random_;
    std::deque<Host> hosts_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::deque<Parcel>> wires_;
    std::vector<Word> latest_;
    Word writes_ = 0;
    Defect defect_;
};

/// The first violation in runs with these many seeds, or nothing.
std::string simulate(unsigned seeds, std::uint32_t hosts, std::uint64_t pages, int steps,
                     Defect defect = Defect::none) {
    int accesses = 0;
    for (unsigned seed = 1; seed <= seeds; ++seed) {
        try {
            Cluster cluster(seed, hosts, pages, defect);
            cluster.run(steps);
            accesses += cluster.accesses;
        } catch (const Error& violation) {
            return fmt::format("seed {}: {}", seed, violation.what());
        }
    }
    return accesses > static_cast<int>(seeds) * steps / 100 ? "" : "hardly any access got through";
}

TEST(PageProtocol, IsSequentiallyConsistentInEveryOrder) {
    EXPECT_EQ(simulate(600, 2, 2, 1000), "");
    EXPECT_EQ(simulate(600, 3, 5, 1000), "");
    EXPECT_EQ(simulate(200, 5, 12, 2000), "");
}

TEST(PageProtocol, CopesWithMoreHostsThanSharerBits) { EXPECT_EQ(simulate(10, 70, 2, 10000), ""); }

TEST(PageProtocol, TheSimulationCatchesABrokenProtocol) {
    using testing::HasSubstr;
    EXPECT_THAT(simulate(20, 3, 1, 1000, Defect::ignores_recalls),
                HasSubstr("a writer beside another holder"));
    EXPECT_THAT(simulate(20, 3, 5, 1000, Defect::forgets_write_protection),
                HasSubstr("a writer beside another holder"));
    EXPECT_THAT(simulate(20, 3, 5, 1000, Defect::returns_stale_contents),
                HasSubstr("a read misses the last write"));
}

} // namespace
} // namespace yasmin::runtime
