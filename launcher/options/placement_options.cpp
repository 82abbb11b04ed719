#include "launcher/options/placement_options.hpp"

#include <optional>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "hostfiles/host_list.hpp"

namespace yasmin {
namespace {

std::optional<Level> level_named(std::string_view name) {
    for (const Level level :
         {Level::kNone, Level::kHwthread, Level::kCore, Level::kCache, Level::kNuma, Level::kSocket}) {
        if (name == name_of(level)) return level;
    }
    if (name == "l3cache" || name == "l3") return Level::kCache;
    if (name == "package" || name == "sockets") return Level::kSocket;
    if (name == "cores") return Level::kCore;
    return std::nullopt;
}

bool means_host(std::string_view name) { return name == "node" || name == "host"; }

void read_modifiers(std::span<const std::string_view> words, Options& options) {
    Placement& placement = options.placement;
    for (const std::string_view word : words) {
        if (word.starts_with("pe=")) {
            placement.cpus_per_rank = parse_count(word.substr(3), 1, kMaxCpus, word);
        } else if (word == "overload-allowed" || word == "overload" || word == "no-overload") {
            placement.overload_allowed = word != "no-overload";
        } else if (word == "oversubscribe" || word == "nooversubscribe") {
            options.oversubscribe = word == "oversubscribe";
            options.forbid_oversubscribe = !options.oversubscribe;
        } else if (word == "hwtcpus" || word == "corecpus") {
            placement.hwthreads_as_cpus = word == "hwtcpus";
        } else if (word == "nolocal") {
            std::string& excluded = options.excluded_hosts;
            excluded += fmt::format("{}{},localhost", excluded.empty() ? "" : ",", own_host_name());
        } else if (word == "report") {
            placement.report = true;
        } else if (word != "if-supported") {
            fail("{} is not supported; the modifiers are PE=N, overload-allowed, oversubscribe and hwtcpus",
                 in_quotes(word));
        }
    }
}

/// Takes ":file=PATH" out of the text, and returns the path.
std::string take_file(std::string& text) {
    constexpr std::string_view kKey = ":file=";
    const std::size_t start = lowercase(text).find(kKey);
    if (start == text.npos) return {};
    const std::size_t end = std::min(text.find(':', start + 1), text.size());
    std::string path = text.substr(start + kKey.size(), end - start - kKey.size());
    if (path.empty()) fail("file= needs a file's name");
    text.erase(start, end - start);
    return path;
}

} // namespace

Level parse_level(std::string_view name) {
    const std::optional<Level> level = level_named(name);
    if (!level) fail("{} is not one of hwthread, core, cache, numa, socket and none", in_quotes(name));
    return *level;
}

void read_mapping(std::string_view text, Options& options) {
    std::string rest(text);
    const std::string file = take_file(rest), lower = lowercase(rest);
    const std::vector<std::string_view> words = split(lower, ":,");
    if (words.empty()) fail("a value is needed");
    if (words[0] == "rankfile") {
        if (file.empty()) fail("{} is not of the form rankfile:file=FILE", in_quotes(text));
        options.rankfile = file;
        return read_modifiers(std::span(words).subspan(1), options);
    }
    if (!file.empty() && words[0] != "seq") fail("only seq and rankfile take file=");
    if (!file.empty()) options.hosts.file = file;
    if (lower.starts_with(':')) return read_modifiers(words, options);

    const bool per_resource = words[0] == "ppr";
    if (per_resource && words.size() < 3) fail("{} is not of the form ppr:N:socket", in_quotes(text));
    const int count = per_resource ? parse_count(words[1], 1, kMaxRanks, words[1]) : 0;
    const std::string_view name = words[per_resource ? 2 : 0];

    Placement& placement = options.placement;
    placement.across_hosts = means_host(name) && !per_resource;
    placement.ranks_per_object = 0;
    options.rank_per_line = !per_resource && (name == "seq" || name == "sequential");
    if (options.rank_per_line) {
        placement.map_by = Level::kUnset;
    } else if (means_host(name)) {
        placement.map_by = Level::kUnset;
        if (per_resource) options.slots_per_host = count;
    } else if (name == "slot" && !per_resource) {
        placement.map_by = Level::kNone;
    } else if (const std::optional<Level> level = level_named(name);
               level && (level != Level::kNone || !per_resource)) {
        placement.map_by = *level;
        placement.ranks_per_object = count;
    } else {
        fail("{} is not one of slot, node, seq, socket, numa, cache, core and hwthread", in_quotes(name));
    }
    read_modifiers(std::span(words).subspan(per_resource ? 3 : 1), options);
}

void read_binding(std::string_view text, Options& options) {
    const std::string lower = lowercase(text);
    const std::vector<std::string_view> words = split(lower, ":,");
    if (words.empty()) fail("a value is needed");
    if (lower.starts_with(':')) return read_modifiers(words, options);

    Placement& placement = options.placement;
    placement.bind_to = parse_level(words[0]);
    const bool counted = words.size() > 1 && is_digits(words[1]) && // MPICH's "core:4"
                         (placement.bind_to == Level::kCore || placement.bind_to == Level::kHwthread);
    if (counted) placement.cpus_per_rank = parse_count(words[1], 1, kMaxCpus, text);
    read_modifiers(std::span(words).subspan(counted ? 2 : 1), options);
}

void read_numbering(std::string_view text, Options& options) {
    const std::string name = lowercase(text);
    const bool in_order = name == "slot" || name == "core" || name == "hwthread" || name == "fill";
    if (!in_order && !means_host(name)) {
        fail("{} is not one of slot, core and node; --map-by socket and --map-by numa number ranks by those",
             in_quotes(text));
    }
    options.numbering = in_order ? Numbering::kHostByHost : Numbering::kAcrossHosts;
    options.placement.in_cpu_order = in_order && name != "slot";
}

} // namespace yasmin
