// Threads that access memory and synchronise at random, checked against a model of happens-before.
#pragma once

#include "tests/release/simulated_cluster.hpp"

namespace yasmin::runtime::simulation {

/// The model knows, for each byte, its last write and who has read it since. A thread writes only where
/// all that happened before, and a read that the last write happened before must see it.
class RandomProgram {
public:
    RandomProgram(unsigned seed, Defect defect)
        : random_(seed),
          cluster({.hosts = 2 + pick(4),
                   .segments = 1 + pick(2),
                   .pages = 1 + pick(6),
                   .pages_per_part = 1 + pick(3),
                   .longest_run = 1 + pick(4),
                   .most_adopted = pick(8),
                   .most_notices = std::size_t{5} << pick(6),
                   .defect = defect}),
          threads_(2 * cluster.shape.hosts),
          cells_(cluster.shape.segments * cluster.shape.pages * kCellsPerPage),
          slow_host_(pick(2 * cluster.shape.hosts)) {
        for (std::size_t i = 0; i < threads_.size(); ++i) {
            threads_[i].clock.resize(threads_.size());
            threads_[i].clock[i] = 1;
        }
    }

    /// Throws at the first violation.
    void run(int steps) {
        for (int step = 0; step < steps; ++step) {
            const std::uint32_t action = pick(32), thread = pick(threads_.size());
            if (action < 10) {
                access(thread, true);
            } else if (action < 13) {
                synchronise(thread, pick(threads_.size()));
            } else if (action < 15) {
                meddle(thread / 2);
            } else if (const std::uint32_t to = pick(cluster.shape.hosts); to != slow_host_ || pick(8) == 0) {
                for (std::uint32_t count = 1 + pick(6); count > 0; --count) cluster.deliver(thread / 2, to);
            }
        }
        finish();
    }

private:
    static constexpr std::size_t kCellsPerPage = 12; // bytes: two words, of which the second is half used

    struct Cell {
        std::byte value{};
        std::size_t writer = 0;
        std::uint64_t written_at = 0;
        VectorClock read_at; // by thread
    };
    struct Thread {
        VectorClock clock;
        std::size_t cell = 0;
        Access need = Access::none; // while an access is under way
        Access held = Access::none;
    };

    std::uint32_t pick(std::size_t limit) { return random_() % limit; }
    std::uint64_t page_of(std::size_t cell) const { return cell / kCellsPerPage % cluster.shape.pages; }
    Memory& memory_of(std::uint32_t host, std::size_t cell) {
        return cluster.hosts[host].segments[cell / kCellsPerPage / cluster.shape.pages];
    }
    std::byte& byte_of(std::uint32_t host, std::size_t cell) {
        return memory_of(host, cell).bytes[page_of(cell) * kPageSize + cell % kCellsPerPage];
    }

    bool may(const Thread& thread, const Cell& cell, Access need) const {
        bool ordered = cell.written_at <= thread.clock[cell.writer];
        for (std::size_t other = 0; need == Access::write && other < cell.read_at.size(); ++other)
            ordered &= cell.read_at[other] <= thread.clock[other];
        return ordered;
    }

    void access(std::uint32_t number, bool start_another) {
        Thread& thread = threads_[number];
        if (thread.need == Access::none) {
            if (thread.held != Access::none)
                memory_of(number / 2, thread.cell)
                    .protocol.let_go(page_of(thread.cell), std::exchange(thread.held, {}));
            if (!start_another || pick(4) == 0) return;
            if (pick(3) != 0) thread.cell = pick(cells_.size());
            thread.need = pick(2) ? Access::write : Access::read;
        }
        Memory& memory = memory_of(number / 2, thread.cell);
        const std::uint64_t page = page_of(thread.cell);
        if (memory.rights[page] < thread.need) {
            const bool waited = std::exchange(thread.held, thread.need) != Access::none;
            if (!waited) memory.protocol.hold(page, thread.need);
            memory.reach(page, thread.need);
            return; // much may happen before it runs again
        }
        carry_out(number, thread.cell, std::exchange(thread.need, Access::none));
    }

    void carry_out(std::uint32_t number, std::size_t index, Access need) {
        Cell& cell = cells_[index];
        const Thread& thread = threads_[number];
        std::byte& byte = byte_of(number / 2, index);
        if (!may(thread, cell, Access::read)) return;
        if (byte != cell.value) fail("thread {} read {} for {}", number, int(byte), int(cell.value));
        ++checked_reads;
        if (need == Access::write && may(thread, cell, need)) {
            // With few values, a byte often returns to what it was.
            cell = {byte = std::byte(pick(3)), number, thread.clock[number]};
        } else if (pick(4) == 0) {
            cell.read_at.resize(threads_.size());
            cell.read_at[number] = thread.clock[number];
        }
    }

    void synchronise(std::uint32_t from, std::uint32_t to) {
        const std::function<void()> arrive = [this, to, clock = threads_[from].clock] {
            for (std::size_t i = 0; i < clock.size(); ++i)
                threads_[to].clock[i] = std::max(threads_[to].clock[i], clock[i]);
        };
        ++threads_[from].clock[from];
        const std::uint32_t source = from / 2, target = to / 2, between = pick(cluster.shape.hosts);
        if (source == target) return arrive();
        cluster.hosts[source].releases.release();
        if (pick(3) == 0) return cluster.pass_letter(source, target, arrive);
        cluster.pass_token(source, between, [this, between, target, arrive] { // the lock's home
            if (const std::size_t cell = pick(cells_.size()); pick(2))
                memory_of(between, cell).protocol.offer(page_of(cell), target);
            cluster.pass_token(between, target, arrive);
        });
    }

    /// What prefetching, the bound on the cache and atomics do.
    void meddle(std::uint32_t host) {
        const std::size_t cell = pick(cells_.size());
        ReleaseProtocol& protocol = memory_of(host, cell).protocol;
        const Run run{page_of(cell), 1 + pick(cluster.shape.pages - page_of(cell))};
        const std::uint32_t action = pick(32);
        if (action < 22) return protocol.want(run, pick(2) ? Access::write : Access::read);
        if (action < 31) return protocol.evict(run);
        if (cluster.manager_of(run.first) != host || !protocol.pin(run.first)) return;
        const Thread& thread = threads_[2 * host];
        if (!may(thread, cells_[cell], Access::write)) return;
        std::byte& byte = *protocol.word_at(run.first * kPageSize + cell % kCellsPerPage);
        if (byte != cells_[cell].value) fail("an atomic read an old value");
        cells_[cell] = {byte = std::byte(pick(3)), 2 * host, thread.clock[2 * host]};
        protocol.note_changed(run.first);
    }

    void finish_access(std::uint32_t thread) {
        for (int turn = 0; threads_[thread].need != Access::none || threads_[thread].held != Access::none;
             ++turn) {
            if (turn == 8) fail("thread {} waits for ever", thread);
            access(thread, false);
            cluster.deliver_all();
        }
    }

    /// After a barrier, every host must find the last write in every byte.
    void finish() {
        for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) finish_access(thread);
        for (const bool to_first : {true, false}) {
            for (std::uint32_t other = 1; other < threads_.size(); ++other)
                to_first ? synchronise(other, 0) : synchronise(0, other);
            cluster.deliver_all();
        }
        for (std::uint32_t host = 0; host < cluster.shape.hosts; ++host) {
            const ReleaseHost& releases = cluster.hosts[host].releases;
            if (!releases.is_current()) fail("an acquire waits for ever");
            if (releases.log().size() > cluster.shape.most_notices) fail("the log has outgrown its bound");
            for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
                if (!may(threads_[2 * host], cells_[cell], Access::read)) fail("a token was lost");
                while (!memory_of(host, cell).reach(page_of(cell), Access::read)) cluster.deliver_all();
                carry_out(2 * host, cell, Access::read);
            }
        }
    }

    std::mt19937 random_;

public:
    Cluster cluster;
    long checked_reads = 0;

private:
    std::vector<Thread> threads_; // two on each host
    std::vector<Cell> cells_;
    std::uint32_t slow_host_; // hears late, if there is such a host
};

} // namespace yasmin::runtime::simulation
