#include "runtime/api/shmem/library.hpp"

#include "runtime/image/shared_globals.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::shmem {

using namespace runtime;

constinit AddressMap address_map;

namespace {

constexpr const char* kHelp =
    "SHMEM_VERSION         Print the library's version at start-up\n"
    "SHMEM_INFO            Print this text at start-up\n"
    "SHMEM_DEBUG           Print where each PE has its symmetric memory\n"
    "SHMEM_SYMMETRIC_SIZE  The least size that the symmetric heap can grow to, such as 512M or 4G\n";

void forget() {
    Library::running = nullptr;
    address_map = {};
}

const int fork_hook = pthread_atfork(nullptr, nullptr, forget);

/// SHMEM_name, else the deprecated SMA_name, else null.
const char* variable(const std::string& name) {
    const char* value = std::getenv(("SHMEM_" + name).c_str());
    return value ? value : std::getenv(("SMA_" + name).c_str());
}

std::size_t least_heap_size() {
    const char* given = variable("SYMMETRIC_SIZE");
    if (!given || !*given) return 0;
    // The specification has whatever follows the multiplier ignored.
    const std::string_view text = given;
    const std::size_t multiplier = text.find_first_not_of("0123456789.+eE ");
    const bool scaled = multiplier != text.npos && std::strchr("kKmMgGtT", text[multiplier]);
    return parse_bytes("SHMEM_SYMMETRIC_SIZE", scaled ? text.substr(0, multiplier + 1) : text);
}

Variables share_variables(Runtime& runtime) {
    const Executable executable = survey_executable();
    const SymmetricGlobals shared = share_symmetric_globals(runtime, executable.writable);
    Variables variables{shared.segment, {}, {executable.image.start, executable.image.size}};
    std::byte* copies = shared.segment->base();
    for (const AddressRange range : executable.writable) {
        variables.writable.push_back({range.start, range.size, copies, shared.stride});
        copies += range.size;
    }
    return variables;
}

void describe(const Library& library) {
    const Region& heap = library.heap.region();
    if (variable("DEBUG")) {
        print_diagnostic(fmt::format("symmetric heap at {:#x}, up to {} bytes; variables at {:#x}, {} bytes",
                                     heap.start, heap.size, address_map.variables.start,
                                     address_map.variables.size));
    }
    if (library.runtime.services.job.rank != 0) return;
    if (variable("VERSION") || variable("INFO"))
        fmt::print("Yasmin {}, OpenSHMEM {}.{}\n", YASMIN_VERSION, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    if (variable("INFO")) fmt::print("{}", kHelp);
}

[[noreturn, gnu::noinline]] void fail_no_such_pe(int pe, const Context& context) {
    fail("there is no PE {}; the {} has PEs 0 to {}", pe,
         context.team == SHMEM_TEAM_WORLD ? "job" : "context's team", context.pes - 1);
}

unsigned rank_of(int pe, const Context& context) {
    if (static_cast<unsigned>(pe) >= context.pes) fail_no_such_pe(pe, context);
    return context.ranks[pe];
}

} // namespace

Library::Library(Runtime& started, int level, std::size_t heap_size)
    : runtime(started),
      thread_level(level),
      variables(share_variables(started)),
      heap(started, heap_size),
      teams(started, level == SHMEM_THREAD_MULTIPLE),
      contexts(started),
      is_local_(std::make_unique<bool[]>(started.services.job.size())) {
    const Job& job = runtime.services.job;
    for (int rank = 0; rank < job.size(); ++rank) is_local_[rank] = job.is_local(rank);
    const auto largest =
        std::max_element(variables.writable.begin(), variables.writable.end(),
                         [](const Region& one, const Region& other) { return one.size < other.size; });
    address_map = {static_cast<unsigned>(job.size()), waiter().crowded(), is_local_.get(), heap.region(),
                   largest == variables.writable.end() ? Region() : *largest};
}

void Library::start(const char* call, int thread_level) noexcept {
    const runtime::NoCancellation no_cancellation;
    if (running) {
        ++running->starts_;
        return;
    }
    std::size_t heap_size = 0;
    try {
        heap_size = least_heap_size();
        running =
            new Library(Runtime::start([] { return open_launcher_exchange(); }), thread_level, heap_size);
        describe(*running);
    } catch (const std::exception&) {
        abort_for_exception(call, heap_size > 0 ? arguments("SHMEM_SYMMETRIC_SIZE", heap_size) : Arguments());
    }
}

void Library::finish() {
    const runtime::NoCancellation no_cancellation;
    if (--starts_ > 0) return;
    contexts.destroy_if([](const Context&) { return true; });
    runtime.rma.complete();
    Runtime::finish();
    if (Runtime::if_running()) { // the program has also called sci_init
        runtime.segments.destroy(heap.segment());
        runtime.segments.destroy(*variables.segment);
    }
    forget();
    delete this;
}

const Region* Library::region_of(const void* address, std::size_t bytes) const {
    if (heap.region().holds(address, bytes)) return &heap.region();
    for (const Region& region : variables.writable) {
        if (region.holds(address, bytes)) return &region;
    }
    return nullptr;
}

bool Library::is_constant(const void* address, std::size_t bytes) const {
    return variables.image.holds(address, bytes) && !region_of(address, 1);
}

const Region& Library::require_symmetric(const void* address, std::size_t bytes) const {
    const Region* region = region_of(address, bytes);
    if (!region) fail_not_symmetric(address, bytes);
    return *region;
}

void Library::fail_not_symmetric(const void* address, std::size_t bytes) const {
    if (region_of(address, 1)) fail("{} bytes at {} run past the end of symmetric memory", bytes, address);
    if (is_constant(address, 1)) fail("{} is a constant, and cannot be written", address);
    fail("{} is not symmetric: use shmem_malloc, or a global or static variable of the executable", address);
}

[[gnu::flatten]] Target Library::locate(const void* address, std::size_t bytes, int pe,
                                        shmem_ctx_t handle) const {
    const Context& context = contexts.at(handle);
    const unsigned rank = rank_of(pe, context);
    const Region& region = require_symmetric(address, bytes);
    std::byte* copy = region.copy_of(address, rank);
    if (is_local_[rank]) return {copy};
    const Segment& segment = &region == &heap.region() ? heap.segment() : *variables.segment;
    return {copy, context.queue, rank, {segment.id(), segment.offset_of(copy)}};
}

Target Library::locate_to_read(const void* address, std::size_t bytes, int pe, shmem_ctx_t handle) const {
    if (!is_constant(address, bytes)) return locate(address, bytes, pe, handle);
    rank_of(pe, contexts.at(handle));
    return {static_cast<std::byte*>(const_cast<void*>(address))};
}

} // namespace yasmin::shmem
