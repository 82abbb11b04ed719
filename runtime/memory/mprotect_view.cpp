// The server's end of the mprotect back end.
#include <unistd.h>

#include "base/mapping.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "runtime/memory/mprotect.hpp"
#include "runtime/memory/mprotect_link.hpp"
#include "runtime/memory/rights_map.hpp"
#include "runtime/memory/stopped_rank.hpp"
#include "runtime/support/futex.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

using namespace mprotect_link;

/// After this long without an answer, the server looks whether the rank is stopped.
constexpr timeval kPatience{.tv_usec = 100'000};

/// Each stretch of equal rights is a mapping to the kernel. Half of what it allows is left to the program.
std::size_t most_stretches() {
    constexpr int kUsualLimit = 65530;
    try {
        return to_count(trimmed(read_file("/proc/sys/vm/max_map_count"))).value_or(kUsualLimit) / 2;
    } catch (const Error&) {
        return kUsualLimit / 2;
    }
}

/// A rank has no rights but those that it has faulted for, so most pages come and go without its help.
class MprotectView final : public View {
public:
    explicit MprotectView(Fd faults) : faults_(std::move(faults)) {
        char byte = 0;
        std::vector<Fd> files;
        receive_with_fds(faults_.get(), &byte, 1, files);
        if (files.size() != 2) fail("a rank could not hand over its page access");
        room_ = Mapping::of_file(files[0].get(), sizeof(WaitingRoom));
        orders_ = std::move(files[1]);
        setsockopt(orders_.get(), SOL_SOCKET, SO_RCVTIMEO, &kPatience, sizeof kPatience);
    }

    int descriptor() const override { return faults_.get(); }

    void collect(std::vector<Fault>& faults) override {
        if (Fault fault; recv(faults_.get(), &fault, sizeof fault, MSG_DONTWAIT) == sizeof fault)
            faults.push_back(fault);
    }

    void expect_read_only(AddressRange) override {}
    void forbid_writes(AddressRange range) override {
        while (true) {
            const AddressRange writable = rights_.first_above(range, Access::read);
            if (writable.size == 0) return;
            demand({writable, Access::read});
        }
    }
    void expect_removal(AddressRange range) override {
        if (rights_.first_above(range, Access::none).size > 0) demand({range, Access::none});
    }

    // The rank has no rights to an absent page.
    std::size_t fill(AddressRange, const std::byte*, Access) override { return 0; }

    void resume(const Fault& fault, AddressRange range, Access access) override {
        if (rights_.stretches() > most_stretches_) demand({});
        const Order grant{without_loss(range, fault.address & ~(page_size() - 1), access), access,
                          room().era};
        for (Seat& seat : room().seats_ever_taken()) {
            if (seat.thread != fault.thread || seat.state != Seat::waiting) continue;
            rights_.set(grant.range, access);
            seat.grant = grant;
            seat.state = Seat::granted;
            return futex_wake(seat.state);
        }
    }

private:
    WaitingRoom& room() const { return *reinterpret_cast<WaitingRoom*>(room_.data()); }

    /// The part of `range` around `page` where `access` takes nothing away.
    AddressRange without_loss(AddressRange range, std::uintptr_t page, Access access) const {
        const std::uintptr_t next = page + page_size(), end = range.start + range.size;
        std::uintptr_t start = range.start;
        for (AddressRange more; (more = rights_.first_above({start, page - start}, access)).size > 0;)
            start = more.start + more.size;
        const AddressRange more = rights_.first_above({next, end - next}, access);
        return {start, (more.size > 0 ? more.start : end) - start};
    }

    /// Returns when the rank has obeyed, is sure to do so before it runs on, or has died.
    void demand(Order order) {
        for (give(order); !is_answered(order);) {
            const StoppedRank rank(peer_of(orders_.get()).pid);
            if (!rank) continue;
            ++room().era;
            order = {};
            if (rank.summon()) break;
            give(order);
        }
        order.range.size == 0 ? rights_.clear() : rights_.set(order.range, order.access);
    }

    void give(Order& order) {
        order.era = room().era;
        TEMP_FAILURE_RETRY(send(orders_.get(), &order, sizeof order, MSG_NOSIGNAL));
    }

    /// Passes over the late answers of earlier eras.
    bool is_answered(const Order& order) {
        for (std::uint32_t era = 0;;) {
            const ssize_t size = TEMP_FAILURE_RETRY(recv(orders_.get(), &era, sizeof era, 0));
            if (size <= 0) return size == 0 || errno != EAGAIN;
            if (era == order.era) return true;
        }
    }

    Fd faults_, orders_;
    Mapping room_;
    RightsMap rights_; // no fewer than the rank has
    const std::size_t most_stretches_ = most_stretches();
};

} // namespace

std::unique_ptr<View> open_mprotect_view(Fd descriptor) {
    return std::make_unique<MprotectView>(std::move(descriptor));
}

} // namespace yasmin::runtime
