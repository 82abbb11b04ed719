// The notation for hosts that all dialects share: [USER@]NAME[:SLOTS], with ranges in brackets.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin {

/// One entry, such as "alice@rack[1-2]n[01-16,20]:4" or "[::1]:2".
class HostPattern {
public:
    /// Throws an Error if it is malformed or stands for more than kMaxHosts names.
    explicit HostPattern(std::string_view entry);

    const std::string& user() const { return user_; }
    std::optional<int> slots() const { return slots_; }
    std::size_t size() const { return size_; }

    /// Gives each name, with the last bracket changing fastest.
    void expand(const std::function<void(const std::string&)>& take) const;

private:
    struct Range {
        int first, last;
        std::size_t width;
    };
    /// Fixed text, and the numbers that follow it.
    struct Part {
        std::string text;
        std::vector<Range> ranges;
    };

    void parse_name(std::string_view name);
    std::vector<Range> parse_ranges(std::string_view list, std::string_view name);
    void expand(std::size_t part, std::string& name,
                const std::function<void(const std::string&)>& take) const;

    std::string user_;
    std::optional<int> slots_;
    std::vector<Part> parts_;
    std::size_t size_ = 1;
};

/// Cuts a list at the commas and blanks that lie outside brackets.
std::vector<std::string_view> split_entries(std::string_view list);

/// Returns the name, or throws if a remote shell could take it for anything but a user's.
std::string checked_user(std::string_view name);

} // namespace yasmin
