#include "base/error.hpp"
#include "runtime/transport/ofi/back_end.hpp"

namespace yasmin::runtime {

std::unique_ptr<Endpoint> open_fabric(Node, bool) {
    fail("YASMIN_TRANSPORT=ofi: this Yasmin was built without libfabric; unset it to use TCP");
}

void agree_on_back_end(std::unique_ptr<Endpoint>&, const AddressTable&) {}

void on_exit_before_libfabric(void (*)(int, void*)) {}

} // namespace yasmin::runtime
