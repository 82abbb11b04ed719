#include "plugins/batch_script.hpp"

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

bool is_control(char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == 0x7f; }

/// Puts `placeholders` in place of %j and %a, and passes the text around them through `literal`.
std::string expand(std::string_view pattern, JobPlaceholders placeholders,
                   std::string (*literal)(std::string_view)) {
    std::string result, text;
    const auto flush = [&] { result += text.empty() ? "" : literal(std::exchange(text, {})); };
    for (; !pattern.empty(); pattern.remove_prefix(1)) {
        if (pattern.starts_with("%j") || pattern.starts_with("%a")) {
            flush();
            pattern.remove_prefix(1);
            result += pattern.front() == 'j' ? placeholders.id : placeholders.index;
            continue;
        }
        if (pattern.starts_with("%%")) pattern.remove_prefix(1);
        text += pattern.front();
    }
    flush();
    return result;
}

std::string unchanged(std::string_view text) { return std::string(text); }

bool manager_can_name(std::string_view pattern) { return is_plain(expand(pattern, {"0", "0"}, unchanged)); }

} // namespace

bool is_plain(std::string_view text) {
    constexpr std::string_view kPlain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:=/@";
    return !text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos;
}

std::string script_word(std::string_view text) {
    const auto must_hide = [](char letter) { return letter == '#' || is_control(letter); };
    if (std::none_of(text.begin(), text.end(), must_hide)) return shell_word(text);
    std::string word = "$'";
    for (const char letter : text) {
        const bool escaped = must_hide(letter) || letter == '\'' || letter == '\\';
        word +=
            escaped ? fmt::format("\\x{:02x}", static_cast<unsigned char>(letter)) : std::string(1, letter);
    }
    return word + '\'';
}

std::string native_pattern(std::string_view pattern, JobPlaceholders placeholders) {
    return manager_can_name(pattern) ? expand(pattern, placeholders, unchanged) : "/dev/null";
}

std::string script_pattern(std::string_view pattern, JobPlaceholders variables) {
    return expand(pattern, variables, script_word);
}

std::string script_body(const BatchJob& job, JobPlaceholders variables, std::string_view redirection,
                        std::string_view verb) {
    std::string body = fmt::format("cd {} || exit {}\n", script_word(job.directory), kJobLostStatus);
    const auto open = [&](int stream, const std::string& pattern, std::string_view also) {
        if (pattern.empty() || manager_can_name(pattern)) return;
        body += fmt::format("exec {}{}{}{} || exit {}\n", stream, redirection,
                            script_pattern(pattern, variables), also, kJobLostStatus);
    };
    open(1, job.output, job.errors.empty() ? " 2>&1" : "");
    open(2, job.errors, "");

    std::vector<std::string> words;
    if (!verb.empty()) words.emplace_back(verb);
    for (const std::string& word : job.command) words.push_back(script_word(word));
    return body + joined(words, " ") + '\n';
}

std::string array_text(const ArrayRange& range) {
    const std::string limit = range.most_at_once ? fmt::format("%{}", range.most_at_once) : "";
    return fmt::format("{}-{}:{}{}", range.first, range.last, range.step, limit);
}

std::string run_manager(const std::vector<std::string>& argv, std::string_view input) {
    Captured result = capture(argv, input);
    if (result.status != 0) {
        const std::string words = result.out + result.err;
        if (trimmed(words).empty()) fail("{} failed with status {}", argv.front(), result.status);
        fail("{} refused: {}", argv.front(), trimmed(words));
    }
    std::fputs(result.err.c_str(), stderr); // its warnings
    return std::move(result.out);
}

} // namespace yasmin
