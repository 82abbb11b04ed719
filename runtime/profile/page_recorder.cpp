#include "runtime/profile/page_recorder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cinttypes>
#include <cstdio>

namespace yasmin::profile {
namespace {

using namespace runtime;

// Each microsecond of looking closely is paid for by this many of not looking; quiet times save up to
// kSavings.
constexpr int kPrice = 100;
constexpr Duration kSavings = 100ms;
constexpr std::size_t kRecentPages = 1 << 16, kMostOriginals = 256;

Fd open_in_proc(int process, std::string_view file) {
    return Fd(open(fmt::format("/proc/{}/{}", process, file).c_str(), O_RDONLY | O_CLOEXEC));
}

std::uint32_t home_of(const SegmentPlan& plan, std::uint64_t page_start) {
    return page_start < plan.layout.size ? plan.layout.home_of(page_start).rank : kNoRank;
}

} // namespace

PageRecorder::PageRecorder(const Fd& trace_buffer, std::size_t local_ranks, std::size_t job_size)
    : memory_(Mapping::of_file(trace_buffer.get(), TraceBuffer::size_for(local_ranks, job_size))),
      job_size_(job_size),
      proc_files_(local_ranks),
      recent_pages_(kRecentPages),
      scratch_(page_size()) {}

void PageRecorder::admit(std::size_t local_rank, int process) {
    RankTrace& rank = trace_buffer().rank(local_rank, job_size_);
    rank.process = process;
    if (!open_in_proc(process, "mem")) rank.refused_server = getpid();
}

void PageRecorder::note_abort(std::string_view reason) {
    reason.copy(trace_buffer().reason.data(), trace_buffer().reason.size() - 1);
    trace_buffer().ending = true;
}

void PageRecorder::pay_since(Time start) {
    paid_until_ =
        std::max(paid_until_, start - kSavings) +
        std::min<Duration>(kPrice * (Clock::now() - start), kSavings / 4); // it may have been preempted
}

void PageRecorder::note_fault(LocalRank local_rank, const Fault& fault) {
    stopped_since_[{local_rank, fault.thread}] = Clock::now();
}

Stack PageRecorder::stack_of(std::size_t local_rank, const Fault& fault) {
    const RankTrace& rank = trace_buffer().rank(local_rank, job_size_);
    ProcFiles& files = proc_files_[local_rank];
    std::uintptr_t instruction = fault.instruction, top = fault.stack_top;
    if (!instruction) {
        if (std::exchange(files.thread, fault.thread) != fault.thread)
            files.registers = open_in_proc(rank.process, fmt::format("task/{}/syscall", fault.thread));
        char text[64] = {};
        if (pread(files.registers.get(), text, sizeof text - 1, 0) <= 0 ||
            std::sscanf(text, "-1 %" SCNxPTR " %" SCNxPTR, &top, &instruction) != 2)
            return {};
    }
    Stack stack{instruction};
    auto* next = stack.begin() + 1;
    const bool in_c_library = rank.c_library.contains(instruction);
    if (in_c_library) { // memcpy and its like have no frame, so where calls push, their caller is on top
        if (!files.memory) files.memory = open_in_proc(rank.process, "mem");
        std::uintptr_t word = 0;
        if (pread(files.memory.get(), &word, sizeof word, static_cast<off_t>(top)) > 0 && word > 1)
            *next++ = word - 1;
    }
    if (const std::uintptr_t caller = rank.caller;
        caller && (in_c_library || rank.runtime_library.contains(instruction)))
        *next = caller - 1;
    return stack;
}

bool PageRecorder::keeps_returning(Place page) {
    const std::size_t hash = PlaceHash()(page);
    const auto mark = static_cast<std::uint32_t>(hash >> 32);
    return std::exchange(recent_pages_[hash % kRecentPages], mark) == mark;
}

void PageRecorder::note_served(LocalRank local_rank, const Fault& fault, const SegmentPlan& plan,
                               const SegmentMemory& memory, bool writable) {
    const auto entry = stopped_since_.extract({local_rank, fault.thread});
    if (!entry) return;
    const Time since = entry.mapped();
    const Time now = Clock::now();
    const std::uint64_t offset = fault.address - plan.base;
    const Place page{plan.id, offset - offset % page_size()};
    PageEvent event{.is_fault = true,
                    .writes = fault.need == Access::write,
                    .local_rank = local_rank,
                    .home = home_of(plan, page.offset),
                    .place = {plan.id, offset},
                    .start = since,
                    .time = now - since};
    const bool returns = keeps_returning(page);
    if (can_afford(now)) {
        event.stack = stack_of(local_rank, fault);
        if (returns && writable && !originals_.contains(page)) {
            if (originals_.size() == kMostOriginals) originals_.clear(); // of pages that have stayed
            memory.read(page.offset, originals_.try_emplace(page, page_size()).first->second);
        }
        pay_since(now);
    }
    trace_buffer()
        .rank(local_rank, job_size_)
        .total(event.writes ? Activity::write_fault : Activity::read_fault)
        .add(0, event.time);
    trace_buffer().pages.push(event);
}

void PageRecorder::note_write_protected(Place start, std::size_t size, const SegmentMemory& memory) {
    const Place end{start.segment, start.offset + size};
    for (auto next = originals_.lower_bound(start); next != originals_.end() && next->first < end;) {
        const Time began = Clock::now();
        const auto& [page, original] = *next;
        memory.read(page.offset, scratch_);
        PageChange change{page};
        for (std::size_t line = 0; line < original.size(); line += kCacheLine) {
            if (std::memcmp(&original[line], &scratch_[line], kCacheLine) == 0) continue;
            for (std::size_t byte = line; byte < line + kCacheLine; ++byte) {
                const std::size_t part = byte * PageChange::kParts >> std::countr_zero(original.size());
                change.parts[part / 8] |= (original[byte] != scratch_[byte]) << part % 8;
            }
        }
        trace_buffer().changes.push(change);
        next = originals_.erase(next);
        pay_since(began);
    }
}

void PageRecorder::note_arrival(const SegmentPlan* plan, std::uint64_t page, std::size_t bytes) {
    const std::uint64_t offset = page * page_size();
    trace_buffer().pages.push({.home = plan ? home_of(*plan, offset) : kNoRank,
                               .place = {plan ? plan->id : 0, offset},
                               .bytes = bytes});
}

} // namespace yasmin::profile
