#include "base/futex_wait.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin {

std::optional<FutexWait> futex_wait_of(const std::string& thread) try {
    enum Field { kCall, kAddress, kOperation, kTimeout = 4, kInstruction = 8 };
    const std::string text = read_file(thread + "/syscall");
    const std::vector<std::string_view> fields = split(text);
    const auto number = [&](Field field) { return std::strtoull(fields[field].data(), nullptr, 0); };
    if (fields.size() <= kInstruction || number(kCall) != SYS_futex) return std::nullopt;
    const int operation = static_cast<int>(number(kOperation)), command = operation & FUTEX_CMD_MASK;
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return std::nullopt;
    return FutexWait{number(kAddress), number(kInstruction), (operation & FUTEX_PRIVATE_FLAG) != 0,
                     number(kTimeout) != 0};
} catch (const Error&) {
    return std::nullopt;
}

} // namespace yasmin
