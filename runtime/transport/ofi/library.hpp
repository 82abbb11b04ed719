// libfabric, loaded on first use: some builds take a third of a second to start.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <memory>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime::transport::ofi {

/// The few calls that are not inline in its headers.
struct Library {
    decltype(&fi_getinfo) getinfo;
    decltype(&fi_dupinfo) dupinfo;
    decltype(&fi_freeinfo) freeinfo;
    decltype(&fi_fabric) fabric;
    decltype(&fi_strerror) strerror;
};

/// Throws if it cannot be loaded.
const Library& library();

/// Has `handler` run at exit, just before a loaded libfabric is taken down.
void before_unloading(void (*handler)(int status, void*));
/// That moment has passed. Threads that still run must leave libfabric alone.
bool process_is_ending();

/// Runs code that may start providers. Some take over SIGSEGV and other signals, and start threads; the
/// program gets its handlers back, and the threads take none of its signals.
void sparing_signals(FunctionRef<void()> start);

/// Passes on a call's result, or throws if it is negative.
ssize_t checked_call(ssize_t result, const char* call);

struct Release {
    void operator()(fi_info* info) const { library().freeinfo(info); }
    void operator()(auto* object) const { fi_close(&object->fid); }
};

template <class Object>
using Owned = std::unique_ptr<Object, Release>;

} // namespace yasmin::runtime::transport::ofi
