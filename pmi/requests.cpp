#include "pmi/requests.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace yasmin::pmi {

Abort abort_by(RankId rank, int code, std::string_view reason) {
    const int status = code != 0 && (code & 0xff) == 0 ? 1 : code & 0xff;
    std::string what = fmt::format("aborted with status {}", status);
    reason = reason.substr(0, reason.find_last_not_of(" \n") + 1);
    if (!reason.empty()) what += fmt::format(": {}", reason);
    std::replace(what.begin(), what.end(), '\n', ' ');
    return {rank, status, what};
}

} // namespace yasmin::pmi
