// libfabric, loaded on first use: some builds take a third of a second to start.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <memory>

#include "base/shared_library.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime::transport::ofi {

/// The few calls that are not inline in its headers.
struct Library : SharedLibrary {
    Library() : SharedLibrary("libfabric.so.1") {}
    YASMIN_LOADED_AS(getinfo, fi_getinfo)
    YASMIN_LOADED_AS(dupinfo, fi_dupinfo)
    YASMIN_LOADED_AS(freeinfo, fi_freeinfo)
    YASMIN_LOADED_AS(fabric, fi_fabric)
    YASMIN_LOADED_AS(strerror, fi_strerror)
};

/// Throws if it cannot be loaded.
const Library& library();

/// Has `handler` run at exit, just before a loaded libfabric is taken down.
void before_unloading(void (*handler)(int status, void*));
/// That moment has passed. Threads that still run must leave libfabric alone.
bool process_is_ending();

/// Runs code that may start providers. Some take over SIGSEGV and other signals, and start threads; the
/// program gets its handlers back, and the threads take none of its signals.
void preserving_signals(FunctionRef<void()> start);

/// Passes on a call's result, or throws if it is negative.
ssize_t checked_call(ssize_t result, const char* call);

struct Release {
    void operator()(fi_info* info) const { library().freeinfo(info); }
    void operator()(auto* object) const { fi_close(&object->fid); }
};

template <class Object>
using Owned = std::unique_ptr<Object, Release>;

} // namespace yasmin::runtime::transport::ofi
