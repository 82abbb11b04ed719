#include "pmi/codec.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin::pmi {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr std::size_t kLengthBytes = 6;

std::optional<int> parse_int(std::string_view text) {
    int value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end()) return std::nullopt;
    return value;
}

/// Removes and returns what stands before the first `mark`, and removes the mark too.
std::string_view take_until(std::string_view& text, char mark) {
    const std::string_view part = text.substr(0, text.find(mark));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

Command named_by_first(Entries fields, std::string_view key) {
    if (fields.empty() || fields.front().first != key) fail("a command must begin with \"{}=\"", key);
    std::string name = std::move(fields.front().second);
    fields.erase(fields.begin());
    return {std::move(name), std::move(fields)};
}

/// PMI-1 has no quoting. Free text is always a line's last field, and a word with no "=" can only be
/// more of the value before it.
Entries split_words(std::string_view line) {
    Entries fields;
    while (!line.empty()) {
        const std::string_view key = line.substr(0, line.find_first_of("= "));
        if (key.size() == line.size() || line[key.size()] == ' ') {
            take_until(line, ' ');
            if (fields.empty()) break;
            if (!key.empty()) fields.back().second += " " + std::string(key);
            continue;
        }
        line.remove_prefix(key.size() + 1);
        const bool free_text = key == "value" || key == "port" || key == "error_msg" || key == "message";
        fields.emplace_back(key, take_until(line, free_text ? '\n' : ' '));
    }
    return fields;
}

Entries split_lines(std::string_view lines) {
    Entries fields;
    while (!lines.empty()) {
        std::string_view line = take_until(lines, '\n');
        const std::string_view key = take_until(line, '=');
        fields.emplace_back(key, line);
    }
    return fields;
}

std::string take_pmi2_value(std::string_view& body) {
    std::string value;
    for (;;) {
        if (body.find(';') == kNone) fail("a field does not end in \";\"");
        value += take_until(body, ';');
        if (!body.starts_with(';')) return value;
        value += ';';
        body.remove_prefix(1);
    }
}

} // namespace

const std::string* Command::find(std::string_view key) const {
    for (const auto& field : fields) {
        if (field.first == key) return &field.second;
    }
    return nullptr;
}

const std::string& Command::text(std::string_view key) const {
    const std::string* value = find(key);
    if (!value) fail("\"{}\" lacks the field \"{}\"", name, key);
    return *value;
}

int Command::number(std::string_view key) const {
    const auto value = parse_int(text(key));
    if (!value) fail("the field \"{}\" of \"{}\" is not a number", key, name);
    return *value;
}

std::optional<Command> take_pmi1(std::string_view& input) {
    const bool many_lines = input.starts_with("mcmd=");
    const std::string_view ending = many_lines ? "\nendcmd\n" : "\n";
    const std::size_t size = input.find(ending);
    if (size == kNone) {
        if (input.size() > kLongestCommand) fail("a command is longer than {} bytes", kLongestCommand);
        return std::nullopt;
    }
    const std::string_view text = input.substr(0, size);
    input.remove_prefix(size + ending.size());
    return many_lines ? named_by_first(split_lines(text), "mcmd") : named_by_first(split_words(text), "cmd");
}

std::string encode_pmi1(const Command& command) {
    std::string line = "cmd=" + command.name;
    for (const auto& [key, value] : command.fields) line += fmt::format(" {}={}", key, value);
    return line + '\n';
}

std::optional<Command> take_pmi2(std::string_view& input) {
    if (input.size() < kLengthBytes) return std::nullopt;
    const int size = to_count(trimmed(input.substr(0, kLengthBytes))).value_or(0);
    if (size <= 0) fail("a command does not begin with its length");
    if (input.size() < kLengthBytes + size) return std::nullopt;
    std::string_view body = input.substr(kLengthBytes, size);
    input.remove_prefix(kLengthBytes + size);

    Entries fields;
    while (!body.empty()) {
        const std::string_view key = take_until(body, '=');
        fields.emplace_back(key, take_pmi2_value(body));
    }
    return named_by_first(std::move(fields), "cmd");
}

std::string encode_pmi2(const Command& command) {
    std::string body = "cmd=" + command.name + ';';
    for (const auto& [key, value] : command.fields) {
        body += key + '=';
        for (const char letter : value) body.append(letter == ';' ? 2 : 1, letter);
        body += ';';
    }
    return fmt::format("{:<{}}{}", body.size(), kLengthBytes, body);
}

} // namespace yasmin::pmi
