// The rank's end of the mprotect back end.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>

#include "base/signals.hpp"
#include "base/unix_socket.hpp"
#include "runtime/memory/mprotect.hpp"
#include "runtime/memory/mprotect_link.hpp"
#include "runtime/memory/segment_index.hpp"
#include "runtime/memory/shared_segv.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/futex.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

using namespace mprotect_link;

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

    WaitingRoom& room() const { return *reinterpret_cast<WaitingRoom*>(room_.data()); }
    Seat& take_seat(int thread);
    void wait_for_rights(Fault fault);
    void obey_orders();

    // These need the latch.
    void catch_up();
    void apply(const Order& order);
    void apply_grant(Seat& seat);

    static inline std::atomic<MprotectTrap*> current = nullptr;

    Fd faults_, servers_end_, orders_;
    Mapping room_;
    Latch latch_; // held only with signals blocked, and never while waiting
    std::vector<AddressRange> armed_;
    std::uint32_t era_ = 0;
    std::thread helper_;
};

MprotectTrap::MprotectTrap() {
    Fd servers_orders;
    std::tie(faults_, servers_end_) = make_socket_pair(SOCK_SEQPACKET);
    std::tie(orders_, servers_orders) = make_socket_pair(SOCK_SEQPACKET);
    const Fd file = make_memory_file("yasmin-faults", sizeof(WaitingRoom));
    room_ = Mapping::of_file(file.get(), sizeof(WaitingRoom));
    if (!send_with_fds(faults_.get(), "!", std::array{file.get(), servers_orders.get()}))
        fail_errno("cannot set up page access");
    helper_ = start_helper_thread("yasmin-pages", [this] { obey_orders(); });
    current = this;
    pthread_atfork(nullptr, nullptr, forget_in_child);
    take_faults_with(on_fault);
}

MprotectTrap::~MprotectTrap() {
    take_faults_with(nullptr);
    current = nullptr;
    shutdown(orders_.get(), SHUT_RDWR);
    helper_.join();
}

/// The server knows a dead rank by the end of its orders, which a child must not keep open.
void MprotectTrap::forget_in_child() {
    MprotectTrap* const trap = current.exchange(nullptr);
    if (!trap) return;
    trap->orders_.reset();
}

void MprotectTrap::arm(AddressRange range) {
    const AllSignalsBlocked blocked;
    const std::scoped_lock guard(latch_);
    armed_.push_back(range);
}

void MprotectTrap::disarm(AddressRange range) {
    const AllSignalsBlocked blocked;
    const std::scoped_lock guard(latch_);
    for (Seat& seat : room().seats_ever_taken()) apply_grant(seat); // later they could hit another mapping
    // The newest ranges tend to go first.
    const auto found = std::find_if(armed_.rbegin(), armed_.rend(),
                                    [&](AddressRange armed) { return armed.start == range.start; });
    armed_.erase(std::next(found).base());
}

void MprotectTrap::catch_up() {
    if (const std::uint32_t era = room().era; std::exchange(era_, era) != era) apply({.era = era});
}

void MprotectTrap::apply(const Order& order) {
    catch_up();
    if (order.era != era_) return;
    if (order.range.size > 0 && set_rights(order.range, order.access)) return;
    // The process has run out of mappings, or is about to. Without rights, each armed range is one again.
    for (const AddressRange range : armed_) {
        if (!set_rights(range, Access::none)) fail_errno("cannot protect shared memory");
    }
    if (order.access != Access::none && !set_rights(order.range, order.access))
        fail_errno("the process has too many mappings to use shared memory (see vm.max_map_count)");
}

void MprotectTrap::apply_grant(Seat& seat) {
    if (seat.state.load(std::memory_order_acquire) != Seat::granted) return;
    apply(seat.grant);
    seat.state = Seat::applied;
}

void MprotectTrap::obey_orders() {
    ask_for_prompt_wakeups();
    for (Order order; TEMP_FAILURE_RETRY(recv(orders_.get(), &order, sizeof order, 0)) == sizeof order;) {
        {
            const std::scoped_lock guard(latch_);
            for (Seat& seat : room().seats_ever_taken()) apply_grant(seat); // they came before the order
            apply(order);
        }
        send(orders_.get(), &order.era, sizeof order.era, MSG_NOSIGNAL);
    }
}

Seat& MprotectTrap::take_seat(int thread) {
    for (std::uint32_t number = 0;; number = (number + 1) % WaitingRoom::kSeats) {
        Seat& seat = room().seats[number];
        if (int nobody = 0; seat.thread.load(std::memory_order_relaxed) != 0 ||
                            !seat.thread.compare_exchange_strong(nobody, thread)) {
            if (number + 1 == WaitingRoom::kSeats) sched_yield();
            continue;
        }
        for (std::uint32_t most = room().high_water; most <= number;)
            room().high_water.compare_exchange_weak(most, number + 1);
        seat.state = Seat::waiting;
        return seat;
    }
}

void MprotectTrap::wait_for_rights(Fault fault) {
    fault.thread = gettid();
    Seat& seat = take_seat(fault.thread);
    // A plain load must not become a point where the thread can be cancelled, as a call of send would.
    TEMP_FAILURE_RETRY(syscall(SYS_sendto, faults_.get(), &fault, sizeof fault, MSG_NOSIGNAL, nullptr, 0));
    while (seat.state == Seat::waiting) futex_wait(seat.state, Seat::waiting);
    const std::scoped_lock guard(latch_);
    apply_grant(seat);
    seat.thread = 0;
}

bool MprotectTrap::on_fault(const Fault& fault) {
    MprotectTrap* const trap = current;
    if (!trap) return false;
    try {
        {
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
