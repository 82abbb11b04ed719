#include "runtime/support/machine.hpp"

#include <unistd.h>

namespace yasmin::runtime {

std::size_t page_size() {
    static const std::size_t size = sysconf(_SC_PAGESIZE);
    return size;
}

} // namespace yasmin::runtime
