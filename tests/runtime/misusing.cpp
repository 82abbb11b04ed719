// misusing MISTAKE: makes one mistake, in the last rank or in all. Needs three ranks or more.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <yasmin.hpp>

namespace {

using Mistakes = std::map<std::string, std::function<void()>>;
using yasmin::Group;

int rank, ranks;
long values[4];
void* base;
sci_distr_seg_p segment;
sci_group_p group;

sci_group_p world() { return sci_world(); }
bool is_last() { return rank == ranks - 1; }
int sum(sci_group_p over, std::size_t count = 1) {
    return sci_reduce(over, values, values, count, SCI_INT64, SCI_SUM);
}

void differ_in_last_part() {
    std::vector<std::size_t> sizes(ranks, 64);
    sizes.back() += is_last();
    sci_create_distr_seg(world(), &base, sizes.data(), &segment);
}

void differ_in_subgroup() {
    sci_group_create(world(), 2, std::vector{ranks - 1, 0}.data(), &group);
    if (group) is_last() ? sum(group) : sci_barrier(group);
}

void destroy_different_segments() {
    sci_distr_seg_p other = nullptr;
    sci_create_block_seg(world(), &base, 8, 8, SCI_COHERENT, &segment);
    sci_create_block_seg(world(), &base, 8, 8, SCI_COHERENT, &other);
    sci_destroy_distr_seg(is_last() ? other : segment);
}

void reset_counter_alone() {
    sci_counter_p counter = nullptr;
    sci_counter_create(world(), &counter);
    is_last() ? sci_counter_reset(counter) : sci_barrier(world());
}

/// The new group is likely to get the old one's memory.
void use_freed_group() {
    sci_group_p fresh = nullptr;
    sci_group_split(world(), 0, 0, &group);
    sci_group_free(group);
    sci_group_split(world(), 0, 0, &fresh);
    sci_barrier(group);
}

void destroy_segment_twice() {
    sci_create_block_seg(world(), &base, 8, 8, SCI_COHERENT, &segment);
    sci_destroy_distr_seg(segment);
    sci_destroy_distr_seg(segment);
}

/// The other ranks stay away, so the first thread is still there when the second comes.
void enter_with_two_threads() {
    while (!is_last()) pause();
    std::thread other(sci_barrier, world());
    sci_barrier(world());
    other.join();
}

void misuse_while_first_is_stopped() {
    sci_barrier(world());
    if (rank == 0) std::raise(SIGSTOP);
    if (!is_last()) return;
    usleep(50'000);
    sci_barrier(nullptr);
}

void call_in_child() {
    if (fork() == 0) _exit(sci_barrier(world()));
    wait(nullptr);
}

void call_from_try_block() {
    try {
        Group::world().barrier();
        sci_barrier(nullptr);
    } catch (...) {
        std::puts("caught");
    }
}

void catch_and_go_on() {
    try {
        is_last() ? (void)Group::world().reduce(1.0) : Group::world().barrier();
    } catch (const yasmin::Error& error) {
        if (rank == 0) std::printf("%d %s\n", error.code(), error.what());
    }
}

void print_result() {
    const int code = sci_broadcast(world(), values, 8, -1);
    if (rank == 0) std::printf("%d %s\n", code, sci_last_error());
}

Mistakes before_init() {
    return {
        {"early", [] { sci_get_rank(world()); }},
        {"early_cxx", [] { Group::world().barrier(); }},
        {"early_result", print_result},
        {"asks_for_results", [] { sci_set_errors(SCI_ERRORS_RETURN), print_result(); }},
        {"asks_for_abort", [] { sci_set_errors(SCI_ERRORS_ABORT), print_result(); }},
    };
}

Mistakes after_init() {
    return {
        {"calls", [] { is_last() ? sum(world()) : sci_barrier(world()); }},
        {"counts", [] { sum(world(), 1 + is_last()); }},
        {"types", [] { sci_reduce(world(), values, values, 1, is_last() ? SCI_BOOL : SCI_UINT8, SCI_OR); }},
        {"roots", [] { sci_broadcast(world(), values, 8, rank); }},
        {"parts", differ_in_last_part},
        {"subgroup", differ_in_subgroup},
        {"segments", destroy_different_segments},
        {"reset", reset_counter_alone},
        {"returns", [] { is_last() ? std::exit(0) : (void)sum(world()); }},
        {"finalizes", [] { is_last() ? sci_finalize() : sci_barrier(world()); }},
        {"late", [] { sci_finalize(), sci_flush(); }},
        {"child", call_in_child},
        {"threads", enter_with_two_threads},
        {"null", [] { sci_get_rank(nullptr); }},
        {"stopped", misuse_while_first_is_stopped},
        {"wild", [] { sci_barrier(reinterpret_cast<sci_group_p>(values)); }},
        {"kind", [] { sci_destroy_distr_seg(reinterpret_cast<sci_distr_seg_p>(world())); }},
        {"freed", use_freed_group},
        {"destroyed", destroy_segment_twice},
        {"root", [] { sci_broadcast(world(), values, 8, is_last() ? ranks : 0); }},
        {"operation", [] { sci_reduce(world(), values, values, 1, SCI_DOUBLE, SCI_XOR); }},
        {"negative", [] { sum(world(), -1); }},
        {"unaligned", [] { sci_atomic_add64(reinterpret_cast<char*>(values) + 1, 1); }},
        {"uncaught", [] { yasmin::Segment<int>(Group::world(), is_last() ? 0 : 1000); }},
        {"uncaught_root", [] { (void)Group::world().broadcast(1, is_last() ? -1 : 0); }},
        {"uncaught_size", [] { yasmin::Segment<char>(Group::world(), SIZE_MAX / 2); }},
        {"in_try", call_from_try_block},
        {"caught", catch_and_go_on},
        {"result", print_result},
    };
}

} // namespace

int main(int argc, char** argv) {
    const std::string chosen = argv[argc - 1];
    if (const Mistakes early = before_init(); early.count(chosen)) return early.at(chosen)(), 0;
    sci_init(nullptr, nullptr);
    rank = sci_get_rank(world());
    ranks = sci_get_groupsize(world());
    after_init().at(chosen)();
}
