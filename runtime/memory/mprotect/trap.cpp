// The rank's end of the mprotect back end.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <list>
#include <mutex>

#include "base/signals.hpp"
#include "base/unix_socket.hpp"
#include "runtime/memory/mprotect/back_end.hpp"
#include "runtime/memory/mprotect/protocol.hpp"
#include "runtime/memory/mprotect/shared_segv.hpp"
#include "runtime/memory/segment_index.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/futex.hpp"
#include "runtime/support/helper_threads.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

using namespace mprotect_protocol;

bool set_rights(AddressRange range, Access access) {
    constexpr int kRights[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    return mprotect(reinterpret_cast<void*>(range.start), range.size, kRights[static_cast<int>(access)]) == 0;
}

class MprotectTrap final : public PageTrap {
public:
    MprotectTrap();
    ~MprotectTrap() override;

    PageBackEnd back_end() const override { return PageBackEnd::mprotect; }
    int descriptor() const override { return servers_end_.get(); }
    void arm(AddressRange range) override;
    void disarm(AddressRange range) override;

private:
    static bool on_fault(const Fault& fault);
    static void forget_in_child();

    FaultTable& table() const { return *reinterpret_cast<FaultTable*>(table_.data()); }
    FaultSlot& claim_slot(int thread);
    void wait_for_rights(Fault fault);
    void serve_revocations();

    // These need the latch.
    void drop_all_rights();
    void catch_up();
    void apply(const RightsChange& change);
    void apply_grant(FaultSlot& slot);

    static inline std::atomic<MprotectTrap*> current = nullptr;

    Fd faults_, servers_end_, revocations_;
    Mapping table_;
    /// Its holder blocks signals, and neither waits, allocates nor passes a cancellation point. So only a
    /// stop of that very thread can keep the helper from it, which the server sees.
    Latch latch_;
    std::list<AddressRange> armed_;
    std::thread helper_;
};

MprotectTrap::MprotectTrap() {
    Fd servers_revocations;
    std::tie(faults_, servers_end_) = make_socket_pair(SOCK_SEQPACKET);
    std::tie(revocations_, servers_revocations) = make_socket_pair(SOCK_SEQPACKET);
    const Fd file = make_memory_file("yasmin-faults", sizeof(FaultTable));
    table_ = Mapping::of_file(file.get(), sizeof(FaultTable));
    if (!send_with_fds(faults_.get(), "!", std::array{file.get(), servers_revocations.get()}))
        fail_errno("cannot set up page access");
    helper_ = start_helper_thread(kHelperName, [this] { serve_revocations(); });
    table().new_threads_are_checked = new_threads_are_checked; // starting the helper has shown it
    current = this;
    pthread_atfork(nullptr, nullptr, forget_in_child);
    take_faults_with(on_fault);
}

MprotectTrap::~MprotectTrap() {
    take_faults_with(nullptr);
    current = nullptr;
    shutdown(revocations_.get(), SHUT_RDWR);
    helper_.join();
}

/// The server knows a dead rank by the end of its socket for revocations, which a child must not keep open.
void MprotectTrap::forget_in_child() {
    MprotectTrap* const trap = current.exchange(nullptr);
    if (!trap) return;
    trap->revocations_.reset();
}

void MprotectTrap::arm(AddressRange range) {
    std::list<AddressRange> added{range};
    const AllSignalsBlocked blocked;
    const std::scoped_lock guard(latch_);
    armed_.splice(armed_.end(), added);
}

void MprotectTrap::disarm(AddressRange range) {
    std::list<AddressRange> removed;
    const AllSignalsBlocked blocked;
    const std::scoped_lock guard(latch_);
    for (FaultSlot& slot : table().used_slots()) apply_grant(slot); // later they could hit another mapping
    // The newest ranges tend to go first.
    const auto found = std::find_if(armed_.rbegin(), armed_.rend(),
                                    [&](AddressRange armed) { return armed.start == range.start; });
    removed.splice(removed.end(), armed_, std::next(found).base());
}

void MprotectTrap::drop_all_rights() {
    for (const AddressRange range : armed_) {
        if (!set_rights(range, Access::none)) fail_errno("cannot protect shared memory");
    }
}

void MprotectTrap::catch_up() {
    const std::uint32_t epoch = table().epoch;
    if (epoch == table().ranks_epoch) return;
    drop_all_rights();
    table().ranks_epoch = epoch;
}

void MprotectTrap::apply(const RightsChange& change) {
    catch_up();
    if (change.epoch != table().ranks_epoch) return;
    if (change.range.size > 0 && set_rights(change.range, change.access)) return;
    // The process has run out of mappings, or is about to. Without rights, each armed range is one again.
    drop_all_rights();
    if (change.access != Access::none && !set_rights(change.range, change.access))
        fail_errno("the process has too many mappings to use shared memory (see vm.max_map_count)");
}

void MprotectTrap::apply_grant(FaultSlot& slot) {
    if (slot.state.load(std::memory_order_acquire) != FaultSlot::granted) return;
    apply(slot.grant);
    slot.state = FaultSlot::applied;
}

/// Calls the kernel directly: the wrapper of read waits for a thread that changes the segment index.
void MprotectTrap::serve_revocations() {
    ask_for_prompt_wakeups();
    const int socket = revocations_.get();
    for (RightsChange change;
         TEMP_FAILURE_RETRY(syscall(SYS_read, socket, &change, sizeof change)) == sizeof change;) {
        {
            const std::scoped_lock guard(latch_);
            for (FaultSlot& slot : table().used_slots()) apply_grant(slot); // they came before the revocation
            apply(change);
        }
        table().revoking = 0;
        futex_wake(table().revoking);
    }
}

FaultSlot& MprotectTrap::claim_slot(int thread) {
    for (std::uint32_t number = 0;; number = (number + 1) % FaultTable::kSlots) {
        FaultSlot& slot = table().slots[number];
        if (int free = 0; slot.thread.load(std::memory_order_relaxed) != 0 ||
                          !slot.thread.compare_exchange_strong(free, thread)) {
            if (number + 1 == FaultTable::kSlots) sched_yield();
            continue;
        }
        for (std::uint32_t used = table().high_water; used <= number;)
            table().high_water.compare_exchange_weak(used, number + 1);
        slot.state = FaultSlot::waiting;
        return slot;
    }
}

void MprotectTrap::wait_for_rights(Fault fault) {
    fault.thread = gettid();
    FaultSlot& slot = claim_slot(fault.thread);
    // A plain load must not become a point where the thread can be cancelled, as a call of send would.
    TEMP_FAILURE_RETRY(syscall(SYS_sendto, faults_.get(), &fault, sizeof fault, MSG_NOSIGNAL, nullptr, 0));
    while (slot.state == FaultSlot::waiting) futex_wait(slot.state, FaultSlot::waiting);
    const std::scoped_lock guard(latch_);
    apply_grant(slot);
    slot.thread = 0;
}

bool MprotectTrap::on_fault(const Fault& fault) {
    MprotectTrap* const trap = current;
    if (!trap) return false;
    try {
        if (!trap->table().is_caught_up()) {
            const std::scoped_lock guard(trap->latch_);
            trap->catch_up();
        }
        const Segment* const segment = segment_index.find(reinterpret_cast<void*>(fault.address));
        if (fault.need == Access::none || !segment || !segment->spans_hosts()) return false;
        trap->wait_for_rights(fault);
    } catch (const Error& error) {
        die(error.what());
    }
    return true;
}

} // namespace

std::unique_ptr<PageTrap> open_mprotect_trap() { return std::make_unique<MprotectTrap>(); }

} // namespace yasmin::runtime
