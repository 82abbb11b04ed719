#include "launcher/plan/rankfile.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "hostfiles/host_pattern.hpp"
#include "hostfiles/text_file.hpp"
#include "launcher/placement/slot_list.hpp"

namespace yasmin {
namespace {

void read_host(std::string_view word, RankfileLine& line, HostList& hosts) {
    line.relative = word.starts_with('+');
    if (line.relative) {
        if (lowercase(word.substr(0, 2)) != "+n")
            fail("{} is not a relative host, such as +n0 for the job's first", in_quotes(word));
        line.host = parse_count(word.substr(2), 0, kMaxHosts - 1, word);
        return;
    }
    const HostPattern pattern(word);
    if (pattern.size() != 1 || pattern.slots()) fail("{} is not the name of one host", in_quotes(word));
    pattern.expand(
        [&](const std::string& name) { line.host = hosts.add({.name = name, .user = pattern.user()}); });
}

RankfileLine read_line(std::string_view text, HostList& hosts) {
    // "rank N", "HOST slot" and "CORES"
    const std::vector<std::string_view> parts = split(text, "=");
    const auto words = [&](std::size_t part) { return split(parts.size() == 3 ? parts[part] : ""); };
    const std::vector<std::string_view> rank = words(0), host = words(1);
    if (rank.size() != 2 || lowercase(rank[0]) != "rank" || host.size() != 2 ||
        (lowercase(host[1]) != "slot" && lowercase(host[1]) != "slots")) {
        fail("{} is not of the form \"rank 0=node1 slot=0-3\"", in_quotes(text));
    }
    RankfileLine line{.rank = parse_count(rank[1], 0, kMaxRanks - 1, rank[1])};
    read_host(host[0], line, hosts);
    constexpr std::string_view kPunctuation = ",;:-";
    for (const std::string_view word : words(2)) {
        const bool joins = line.slots.empty() || kPunctuation.find(line.slots.back()) != kPunctuation.npos ||
                           kPunctuation.find(word[0]) != kPunctuation.npos;
        line.slots.append(joins ? "" : " ").append(word);
    }
    static_cast<void>(SlotList(line.slots));
    return line;
}

} // namespace

void Rankfile::rename_hosts(const std::function<std::string(const Host&)>& new_name) {
    std::vector<int> places;
    for (const Host& host : hosts.release())
        places.push_back(hosts.add({.name = new_name(host), .slots = host.slots}));
    for (RankfileLine& line : lines) {
        if (!line.relative) line.host = places[line.host];
    }
}

Rankfile read_rankfile(const std::string& path) {
    return parse_rankfile(read_text_file(path), path == "-" ? "standard input" : path);
}

Rankfile parse_rankfile(std::string_view text, std::string_view origin) {
    Rankfile file{std::string(origin)};
    std::vector<RankfileLine>& lines = file.lines;
    for_each_line(plain_text(text, origin), origin, [&](std::string_view line, int number) {
        lines.emplace_back(read_line(line, file.hosts)).number = number;
    });
    if (lines.empty()) fail("{}: no ranks: the file is empty", origin);
    std::ranges::stable_sort(lines, {}, &RankfileLine::rank);
    for (int rank = 0; rank < std::ssize(lines); ++rank) {
        const RankfileLine& line = lines[rank];
        if (line.rank == rank) continue;
        throw PlacedError(
            origin, line.number,
            line.rank < rank ? fmt::format("rank {} is already on line {}", line.rank, lines[rank - 1].number)
                             : fmt::format("there is a rank {}, but no line for rank {}", line.rank, rank));
    }
    return file;
}

} // namespace yasmin
