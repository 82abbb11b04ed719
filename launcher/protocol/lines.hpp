#pragma once

#include <cstring>
#include <string_view>

namespace yasmin::protocol {

/// Up to and with the last newline. `rfind` would go through a long line a byte at a time.
inline std::size_t size_of_whole_lines(std::string_view bytes) {
    const void* last = bytes.empty() ? nullptr : ::memrchr(bytes.data(), '\n', bytes.size());
    return last ? static_cast<const char*>(last) - bytes.data() + 1 : 0;
}

} // namespace yasmin::protocol
