// What a process must do because there are two back ends. endpoint.cpp makes the choice.
#pragma once

#include <atomic>

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

/// Call before `join`. Leaves an endpoint on libfabric only if every node has one of the same provider, so
/// all nodes decide alike. Throws if YASMIN_TRANSPORT demands what cannot be had.
void agree_on_back_end(std::unique_ptr<Endpoint>& endpoint, const AddressTable& address_table);

/// At exit, libfabric is taken down before the handlers that were registered as the libraries loaded.
/// If it is in use, `handler` runs just before that: after the program's own handlers and destructors.
void on_exit_before_libfabric(void (*handler)(int status, void*));

/// Once it is, it opens sockets at any time, and in threads of its own.
inline std::atomic<bool> libfabric_is_loaded = false;

} // namespace yasmin::runtime
