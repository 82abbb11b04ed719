// The server's end of the mprotect back end.
#include <unistd.h>

#include "base/mapping.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "runtime/memory/mprotect/back_end.hpp"
#include "runtime/memory/mprotect/protocol.hpp"
#include "runtime/memory/mprotect/rank_threads.hpp"
#include "runtime/memory/rights_map.hpp"
#include "runtime/support/futex.hpp"
#include "runtime/support/machine.hpp"
#include "runtime/support/poller.hpp"

namespace yasmin::runtime {
namespace {

using namespace mprotect_protocol;

/// After this long without an answer, the server looks whether the rank has died or has a stopped thread.
constexpr Duration kStallCheckInterval = 2ms;
/// How often it then looks whether the threads that still run have taken their signal.
constexpr Duration kSignalCheckInterval = 200us;

/// Each interval of equal rights is a mapping to the kernel. Half of what it allows is left to the program.
std::size_t max_intervals() {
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
    explicit MprotectView(Fd faults) : faults_(std::move(faults)), threads_(peer_of(faults_.get()).pid) {
        char byte = 0;
        std::vector<Fd> files;
        receive_with_fds(faults_.get(), &byte, 1, files);
        if (files.size() != 2) fail("a rank could not hand over its page access");
        table_ = Mapping::of_file(files[0].get(), sizeof(FaultTable));
        revocations_ = std::move(files[1]);
    }

    int descriptor() const override { return faults_.get(); }

    void collect(std::vector<Fault>& faults) override {
        if (Fault fault; recv(faults_.get(), &fault, sizeof fault, MSG_DONTWAIT) == sizeof fault)
            faults.push_back(fault);
    }

    void expect_read_only(AddressRange) override {}
    void write_protect(AddressRange range) override {
        while (true) {
            const AddressRange writable = rights_.first_above(range, Access::read);
            if (writable.size == 0) return;
            revoke({writable, Access::read});
        }
    }
    void allow_writes(AddressRange) override {}
    void expect_removal(AddressRange range) override {
        if (rights_.first_above(range, Access::none).size > 0) revoke({range, Access::none});
    }

    // The rank has no rights to an absent page.
    std::size_t fill(AddressRange, const std::byte*, Access) override { return 0; }

    void resume(const Fault& fault, AddressRange range, Access access) override {
        if (rights_.intervals() > max_intervals_) revoke({});
        const RightsChange grant{without_loss(range, fault.address & ~(page_size() - 1), access), access,
                                 table().epoch};
        for (FaultSlot& slot : table().used_slots()) {
            if (slot.thread != fault.thread || slot.state != FaultSlot::waiting) continue;
            rights_.set(grant.range, access);
            slot.grant = grant;
            slot.state = FaultSlot::granted;
            return futex_wake(slot.state);
        }
    }

private:
    FaultTable& table() const { return *reinterpret_cast<FaultTable*>(table_.data()); }

    /// The part of `range` around `page` where `access` takes nothing away.
    AddressRange without_loss(AddressRange range, std::uintptr_t page, Access access) const {
        const std::uintptr_t next = page + page_size(), end = range.start + range.size;
        std::uintptr_t start = range.start;
        for (AddressRange more; (more = rights_.first_above({start, page - start}, access)).size > 0;)
            start = more.start + more.size;
        const AddressRange more = rights_.first_above({next, end - next}, access);
        return {start, (more.size > 0 ? more.start : end) - start};
    }

    /// Returns when the rank has lost the rights, is sure to before it runs on, or has died.
    void revoke(RightsChange change) {
        // A helper that was stalled may still have the last revocation to apply.
        if (await_helper(0ns)) {
            change.epoch = table().epoch;
            table().revoking = 1;
            if (TEMP_FAILURE_RETRY(send(revocations_.get(), &change, sizeof change, MSG_NOSIGNAL)) > 0 &&
                await_helper(kStallCheckInterval) && change.range.size > 0)
                return rights_.set(change.range, change.access);
        }
        rights_.clear();
    }

    /// False if the rank has lost all its rights instead, because its helper is stalled or it has died.
    bool await_helper(Duration limit) {
        for (; !is_answered_within(limit); limit = kStallCheckInterval) {
            if (has_died()) return false;
            if (!threads_.helper_is_stalled() || is_answered_within(0ns)) continue;
            ++table().epoch;
            for (std::set<int> signalled; !table().is_caught_up() && !has_died() &&
                                          !threads_.signal_all(signalled, table().new_threads_are_checked);) {
                if (is_answered_within(kSignalCheckInterval)) return true;
            }
            return false;
        }
        return true;
    }

    bool is_answered_within(Duration limit) {
        if (table().revoking && limit > 0ns) futex_wait(table().revoking, 1, Clock::now() + limit);
        return !table().revoking;
    }

    bool has_died() const {
        return await_readable(revocations_.get(), Time());
    } // the rank sends nothing there

    Fd faults_, revocations_;
    RankThreads threads_;
    Mapping table_;
    RightsMap rights_; // no fewer than the rank has
    const std::size_t max_intervals_ = max_intervals();
};

} // namespace

std::unique_ptr<View> open_mprotect_view(Fd descriptor) {
    return std::make_unique<MprotectView>(std::move(descriptor));
}

} // namespace yasmin::runtime
