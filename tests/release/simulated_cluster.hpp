// Hosts that run the release protocol on frames in ordinary memory, with every message in the test's hands.
#pragma once

#include <random>

#include "runtime/coherence/release/diff.hpp"
#include "runtime/coherence/release/release_protocol.hpp"

namespace yasmin::runtime::simulation {

constexpr std::size_t kPageSize = kDiffLine;

enum class Defect { none, loses_notices, forges_receipts, forgets_write_protection, ignores_turns };

/// One host's copy of one segment, with the rights that its threads' page tables would have.
struct Memory final : Pages::FrameActions {
    Memory(Id id, const Pages::Shape& shape, ReleaseHost& host, Defect planted)
        : bytes(shape.pages * kPageSize),
          rights(shape.pages),
          defect(planted),
          protocol(id, shape, *this, bytes.data(), host) {}

    void install(Run run, Bytes contents, Access access) override {
        set_rights(run, false, access);
        std::fill_n(&bytes[run.first * kPageSize], run.count * kPageSize, std::byte{0});
        copy_bytes(&bytes[run.first * kPageSize], contents);
    }
    void forbid_writes(Run run) override {
        if (defect != Defect::forgets_write_protection) set_rights(run, true, Access::read);
    }
    void remove(Run run) override {
        set_rights(run, true, Access::none);
        std::fill_n(&bytes[run.first * kPageSize], run.count * kPageSize, std::byte{0xdd});
    }
    void set_rights(Run run, bool present, Access access) {
        for (std::uint64_t page = run.first; page < run.end(); ++page) {
            if ((std::exchange(rights[page], access) != Access::none) != present)
                fail("page {} is {}", page, present ? "absent" : "installed twice");
        }
    }

    /// One attempt of a thread's, and the server's part if it faults. True if the access may happen.
    bool reach(std::uint64_t page, Access need) {
        if (rights[page] < need) protocol.want({page}, need);
        if (rights[page] < need && protocol.access(page) >= need) set_rights({page}, true, need);
        return rights[page] >= need;
    }

    std::vector<std::byte> bytes;
    std::vector<Access> rights;
    Defect defect;
    ReleaseProtocol protocol;
};

class Cluster {
public:
    struct Shape {
        std::uint32_t hosts = 2;
        std::size_t segments = 1;
        std::uint64_t pages = 4, pages_per_part = 4, longest_run = 4;
        std::size_t most_adopted = 100, most_notices = NoticeLog::kMostNotices;
        Defect defect = Defect::none;
    };
    struct Parcel {
        Message message;
        std::vector<std::byte> payload;
    };
    struct Host {
        Host(Cluster& cluster, std::uint32_t self)
            : releases(
                  {self, cluster.shape.hosts, cluster.shape.most_adopted, cluster.shape.most_notices},
                  [&cluster, self](std::uint32_t to, const Message& message, Bytes payload) {
                      cluster.post(self, to, {message, copy_of(payload)});
                  },
                  news) {}

        std::atomic<std::uint64_t> news = 0;
        ReleaseHost releases;
        std::deque<Memory> segments;
    };

    explicit Cluster(const Shape& wanted) : shape(wanted), lines_(wanted.hosts * wanted.hosts) {
        for (std::uint32_t self = 0; self < shape.hosts; ++self) {
            Host& host = hosts.emplace_back(*this, self);
            const Pages::Shape pages{
                self,      shape.hosts,       shape.pages,
                kPageSize, shape.longest_run, [this](std::uint64_t page) { return manager_of(page); }};
            for (Id id = 1; id <= shape.segments; ++id)
                host.segments.emplace_back(id, pages, host.releases, shape.defect);
        }
    }

    std::uint32_t manager_of(std::uint64_t page) const { return page / shape.pages_per_part % shape.hosts; }

    /// As a lock's token goes: `arrive` runs when the other host may use it.
    void pass_token(std::uint32_t from, std::uint32_t to, std::function<void()> arrive) {
        if (from == to) return arrive();
        arrivals_.push_back(std::move(arrive));
        hosts[from].releases.tell(to);
        hosts[from].releases.send_in_order(to, {.kind = kLock, .token = arrivals_.size() - 1}, {});
    }

    /// As a barrier's letter goes, on a road of its own.
    void pass_letter(std::uint32_t from, std::uint32_t to, const std::function<void()>& arrive) {
        ReleaseHost &sender = hosts[from].releases, &receiver = hosts[to].releases;
        sender.collect_notices(receiver.log().clock(), [&receiver, arrive](const Notices& news) {
            receiver.in_turn([&receiver, news, arrive] {
                receiver.acquire(news);
                receiver.in_turn(arrive);
            });
        });
    }

    /// Delivers the oldest message between two hosts. False if there is none.
    bool deliver(std::uint32_t from, std::uint32_t to) {
        std::deque<Parcel>& line = lines_[from * shape.hosts + to];
        ReleaseHost& host = hosts[to].releases;
        host.proceed();
        if (line.empty()) return false;
        const Parcel parcel = std::move(line.front());
        line.pop_front();
        if (parcel.message.kind == kRelease) {
            host.receive(from, parcel.message, parcel.payload);
        } else if (const auto arrive = arrivals_[parcel.message.token];
                   shape.defect == Defect::ignores_turns) {
            arrive();
        } else {
            host.in_turn(arrive);
        }
        host.proceed();
        return true;
    }

    void deliver_all() {
        for (bool any = true; std::exchange(any, false);) {
            for (std::uint32_t line = 0; line < lines_.size(); ++line)
                any |= deliver(line / shape.hosts, line % shape.hosts);
            for (Host& host : hosts) host.releases.proceed();
            for (const std::deque<Parcel>& line : lines_) any |= !line.empty();
        }
    }

    int sent(ReleaseVerb verb) const { return sent_[static_cast<std::size_t>(verb)]; }

    const Shape shape;

private:
    void post(std::uint32_t from, std::uint32_t to, Parcel parcel) {
        if (from == to) fail("a host writes to itself");
        const auto verb = static_cast<ReleaseVerb>(parcel.message.flags);
        if (parcel.message.kind == kRelease) {
            ++sent_[parcel.message.flags];
            if (shape.defect == Defect::loses_notices && verb == ReleaseVerb::notices) return;
            if (shape.defect == Defect::forges_receipts && verb == ReleaseVerb::receipt) return;
            if (shape.defect == Defect::forges_receipts && verb == ReleaseVerb::diffs)
                lines_[to * shape.hosts + from].push_back(
                    {release_message(ReleaseVerb::receipt, parcel.message.token)});
        }
        lines_[from * shape.hosts + to].push_back(std::move(parcel));
    }

    std::vector<std::deque<Parcel>> lines_;
    std::vector<std::function<void()>> arrivals_;
    std::array<int, 16> sent_{};

public:
    std::deque<Host> hosts;
};

} // namespace yasmin::runtime::simulation
