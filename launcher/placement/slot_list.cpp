#include "launcher/placement/slot_list.hpp"

#include <map>
#include <set>

#include "base/error.hpp"

namespace yasmin {
namespace {

using Threads = std::vector<HardwareThread>;

bool remove_letter(std::string_view& text, std::string_view letters) {
    const bool found = !text.empty() && contains(letters, text.substr(0, 1));
    text.remove_prefix(found);
    return found;
}

/// The threads of each wanted object of a level. `whole` names what holds them all.
std::vector<Threads> select(const Threads& threads, Level level, std::optional<CountRange> wanted,
                            std::string_view whole) {
    std::vector<Threads> objects;
    std::map<int, std::size_t> places;
    for (const HardwareThread& thread : threads) {
        const std::size_t place = places.try_emplace(thread.object_at(level), objects.size()).first->second;
        objects.resize(places.size());
        objects[place].push_back(thread);
    }
    if (!wanted) return objects;
    if (wanted->last >= std::ssize(objects)) {
        fail("there is no {} {}: the job has {} {}, counted from 0", name_of(level), wanted->last,
             counted(objects.size(), name_of(level)), whole);
    }
    return {objects.begin() + wanted->first, objects.begin() + wanted->last + 1};
}

} // namespace

SlotList::SlotList(std::string_view text) {
    const auto refuse = [text] {
        fail("{} is not a list of cores, such as 0-3, 1:0,2 (socket:cores) or 0:*;1:0-2", in_quotes(text));
    };
    const auto numbers = [&](std::string_view word) {
        const Numbers range = to_range(word);
        if (!range && word != "*") refuse();
        return range;
    };
    for (const std::string_view group : split(text, ";")) {
        Part part; // a socket holds for the rest of its group
        bool whole_sockets = false;
        for (std::string_view word : split(group, ",")) {
            whole_sockets |= remove_letter(word, "SsPp");
            if (const std::size_t colon = word.find(':'); colon != word.npos) {
                part = {.by_socket = true, .sockets = numbers(word.substr(0, colon))};
                word.remove_prefix(colon + 1);
                remove_letter(word, "Cc");
                whole_sockets = false;
            }
            if (whole_sockets) {
                part = {.by_socket = true, .sockets = numbers(word)};
            } else {
                part.cores = numbers(word);
            }
            parts_.push_back(part);
        }
    }
    if (parts_.empty()) refuse();
}

std::vector<int> SlotList::cpus_on(const Topology& topology, Level unit) const {
    std::set<int> cpus;
    const auto add = [&](const std::vector<Threads>& objects) {
        for (const Threads& object : objects) {
            for (const HardwareThread& thread : object) cpus.insert(thread.cpu);
        }
    };
    for (const Part& part : parts_) {
        if (!part.by_socket) {
            add(select(topology.threads, unit, part.cores, "here"));
            continue;
        }
        for (const Threads& socket : select(topology.threads, Level::kSocket, part.sockets, "here"))
            add(select(socket, Level::kCore, part.cores, "on that socket"));
    }
    return {cpus.begin(), cpus.end()};
}

} // namespace yasmin
