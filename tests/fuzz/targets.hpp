// What the fuzzer drives. A target takes any bytes. It returns if the product accepted them, throws an Error
// if the product refused them, and aborts if the product did something wrong.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#define FUZZ_CHECK(condition) \
    ((condition)              \
         ? void()             \
         : (std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), std::abort()))

namespace yasmin::fuzz {

void hostfile(std::string_view text);
void host_list(std::string_view text);
void rankfile(std::string_view text);
void ssh_config(std::string_view text);
void pmi_sessions(std::string_view bytes);
void agent_messages(std::string_view bytes);
void agent_tree(std::string_view bytes);
void handshake(std::string_view bytes);
void packets(std::string_view bytes);
void diffs(std::string_view bytes);
void notices(std::string_view bytes);
void server(std::string_view bytes);

struct Target {
    std::string_view name;
    void (*run)(std::string_view);
};

inline constexpr Target kTargets[] = {
    {"hostfile", hostfile},     {"host_list", host_list}, {"rankfile", rankfile},
    {"ssh_config", ssh_config}, {"pmi", pmi_sessions},    {"agent_messages", agent_messages},
    {"agent_tree", agent_tree}, {"handshake", handshake}, {"packets", packets},
    {"diffs", diffs},           {"notices", notices},     {"server", server}};

/// Makes values of bytes, mostly small ones, so that mutations get past the first checks. Gives zeroes at the
/// end.
class Input {
public:
    explicit Input(std::string_view bytes) : rest_(bytes) {}

    bool empty() const { return rest_.empty(); }
    std::string_view take(std::size_t size) {
        const std::string_view piece = rest_.substr(0, size);
        rest_.remove_prefix(piece.size());
        return piece;
    }
    std::string_view rest() { return std::exchange(rest_, {}); }
    std::uint8_t byte() { return empty() ? 0 : take(1)[0]; }
    /// A length in one byte, and then that many bytes.
    std::string_view piece() { return take(byte()); }

    /// A byte up to 0xf0 stands for itself. Those up to 0xf8 announce up to eight bytes, and the rest are -7
    /// to -1.
    std::uint64_t number() {
        const std::uint8_t first = byte();
        if (first > 0xf8) return static_cast<std::int8_t>(first);
        std::uint64_t value = first <= 0xf0 ? first : 0;
        for (int i = 0; i < first - 0xf0; ++i) value |= std::uint64_t{byte()} << 8 * i;
        return value;
    }

private:
    std::string_view rest_;
};

} // namespace yasmin::fuzz
