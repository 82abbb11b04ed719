// Hostfiles with a host on each line: those of MPICH, Open MPI, LAM, PBS, LSF, CCS and Grid Engine.
// They do not contradict each other, so one grammar reads them all, even mixed.

#include "base/text.hpp"
#include "hostfiles/listing.hpp"
#include "hostfiles/text_file.hpp"

namespace yasmin {
namespace {

/// Whether blanks between the two are only for the eye: "slots = 4", "node1 : 4", "node1, node2".
bool belong_together(std::string_view left, std::string_view right) {
    const bool in_brackets = left.rfind('[') + 1 > left.rfind(']') + 1;
    return in_brackets || left.ends_with('=') || right.starts_with('=') || right.starts_with(',') ||
           (left.ends_with(',') && right.find('=') == right.npos) ||
           (left.ends_with(':') && !left.ends_with("::") && is_digits(right)) ||
           (right.starts_with(':') && !right.starts_with("::"));
}

std::vector<std::string> words_of(std::string_view line) {
    std::vector<std::string> words;
    std::string_view previous;
    for (const std::string_view word : split(line)) {
        if (words.empty() || !belong_together(previous, word)) words.emplace_back();
        words.back() += word;
        previous = word;
    }
    return words;
}

/// Returns false for LAM's "schedule=no".
bool read_setting(std::string_view word, HostSettings& settings) {
    const std::size_t equals = word.find('=');
    if (equals == word.npos) {
        fail("{} is not KEY=VALUE; write one host on each line, as in \"node1 slots=4\"", in_quotes(word));
    }
    const std::string_view key = word.substr(0, equals), value = word.substr(equals + 1);
    const std::string name = lowercase(key);
    if (name == "schedule") {
        const std::string answer = lowercase(value);
        if (answer != "yes" && answer != "no") fail("{}: say yes or no", in_quotes(word));
        return answer == "yes";
    }
    if (name != "binding" && name != "ifhn" && !settings.set(key, value)) {
        fail("unknown key {}; the keys are slots, max_slots, user and port", in_quotes(key));
    }
    return true;
}

void read_line(std::string_view line, Listing& listing) {
    const std::vector<std::string> words = words_of(line);
    const std::vector<std::string_view> entries = split_entries(words[0]);
    if (entries.empty()) fail("{} has no host name", in_quotes(trimmed(line)));

    HostSettings settings;
    std::size_t next = 1;
    if (words.size() > 1 && is_digits(words[1])) { // Grid Engine: HOST SLOTS QUEUE@HOST PROCESSORS
        settings.set("slots", words[1]);
        const bool has_queue = words.size() > 2 && words.size() <= 4 &&
                               words[2].find('=') == std::string::npos &&
                               words[2].find('@') != std::string::npos;
        next = has_queue ? words.size() : 2;
    }
    bool scheduled = true;
    for (; next < words.size(); ++next) scheduled &= read_setting(words[next], settings);

    for (const std::string_view entry : entries) {
        if (!scheduled) {
            listing.exclude(HostPattern(entry));
            continue;
        }
        if (settings.slots && !entry.starts_with('^') &&
            HostPattern(entry).slots().value_or(*settings.slots) != *settings.slots) {
            fail("{} has two different numbers of slots", in_quotes(trimmed(line)));
        }
        listing.add(entry, settings);
    }
}

} // namespace

HostList parse_line_hostfile(std::string_view text, std::string_view origin) {
    Listing listing;
    for_each_line(text, origin, [&](std::string_view line, int) { read_line(line, listing); });
    return listing.finish();
}

} // namespace yasmin
