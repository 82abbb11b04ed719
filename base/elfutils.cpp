#include "base/elfutils.hpp"

namespace yasmin {

const Elfutils& elfutils() {
    static const Elfutils functions;
    return functions;
}

} // namespace yasmin
