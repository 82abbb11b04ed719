// What a process must do because there are two back ends. endpoint.cpp makes the choice.
#pragma once

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

/// Call before `join`. Leaves an endpoint on libfabric only if every node has one of the same provider, so
/// all nodes decide alike. Throws if YASMIN_TRANSPORT demands what cannot be had.
void agree_on_back_end(std::unique_ptr<Endpoint>& endpoint, const AddressTable& address_table);

/// At exit, libfabric is taken down before the handlers that were registered as the libraries loaded.
/// If it is in use, `handler` runs just before that: after the program's own handlers and destructors.
void on_exit_before_libfabric(void (*handler)(int status, void*));

} // namespace yasmin::runtime
