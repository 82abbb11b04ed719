#include "hostfiles/text_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// Takes "#", "//" and "/* */" comments out of successive lines.
class CommentFilter {
public:
    std::string code_of(std::string_view line, int number) {
        if (!open_since_ && !contains(line, "#") && !contains(line, "/")) return std::string(line);
        std::string code;
        for (std::size_t i = 0; i < line.size(); ++i) {
            const std::string_view pair = line.substr(i, 2);
            if (open_since_) {
                if (pair != "*/") continue;
                open_since_ = 0;
                ++i;
            } else if (line[i] == '#' || pair == "//") {
                break;
            } else if (pair == "/*") {
                open_since_ = number;
                code += ' ';
                ++i;
            } else {
                code += line[i];
            }
        }
        return code;
    }

    /// The line of a "/*" that is not closed, or 0.
    int open_since() const { return open_since_; }

private:
    int open_since_ = 0;
};

} // namespace

std::string read_text_file(const std::string& path) {
    constexpr std::size_t kMaxMebibytes = 128;
    const std::string what = "cannot read " + path;
    const Fd file(
        checked(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC), what));
    std::string text;
    char block[1 << 14];
    while (const ssize_t count = checked(TEMP_FAILURE_RETRY(::read(file.get(), block, sizeof block)), what)) {
        text.append(block, count);
        if (text.size() > kMaxMebibytes << 20) {
            fail("{}: longer than {} MiB, which is the limit", path, kMaxMebibytes);
        }
        if (std::memchr(block, '\0', count)) break; // enough for plain_text to refuse it
    }
    return text;
}

std::string plain_text(std::string_view text, std::string_view origin) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.find('\0') != text.npos) fail("{}: this is binary or UTF-16; save it as UTF-8 text", origin);
    std::string plain;
    plain.reserve(text.size() + 1);
    while (!text.empty()) {
        if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        plain.append(line) += '\n';
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
    }
    return plain;
}

void for_each_line(std::string_view text, std::string_view origin,
                   const std::function<void(std::string_view line, int number)>& take) {
    CommentFilter comments;
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        const std::string code = comments.code_of(line, number);
        if (const std::string_view said = trimmed(code); !said.empty())
            at_line(origin, number, [&] { take(said, number); });
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    if (comments.open_since()) throw PlacedError(origin, comments.open_since(), "\"/*\" is never closed");
}

} // namespace yasmin
