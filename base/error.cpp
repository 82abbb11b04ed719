#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace yasmin {

void fail_errno(std::string_view what) { fail("{}: {}", what, std::generic_category().message(errno)); }

} // namespace yasmin
