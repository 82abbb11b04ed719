// What a host's PMI and PMIx servers cannot settle alone, in terms that belong to neither protocol.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "pmi/world.hpp"

namespace yasmin::pmi {

/// Tells fences apart. Those with equal keys complete in the order they were entered.
struct FenceKey {
    enum class Kind { kPmi, kPmix, kConnect, kDisconnect };
    Kind kind = Kind::kPmi;
    std::vector<RankId> members; ///< sorted
    std::string group;           ///< the name of the PMIx group that is made or dissolved

    bool operator<(const FenceKey& other) const {
        return std::tie(kind, members, group) < std::tie(other.kind, other.members, other.group);
    }
    void fields(auto& visit) { visit(kind, members, group); }
};

/// Every member on this host has arrived. The answer joins the data of all hosts, in any order.
struct Fence {
    FenceKey key;
    std::string data;
    void fields(auto& visit) { visit(key, data); }
};

/// Fails if the name is taken.
struct Publish {
    std::string name, value;
    bool read_once = false;
    void fields(auto& visit) { visit(name, value, read_once); }
};

/// The answer is the value.
struct Lookup {
    std::string name;
    bool wait = false;
    void fields(auto& visit) { visit(name, wait); }
};

struct Unpublish {
    std::string name;
    void fields(auto& visit) { visit(name); }
};

/// The answer is the number of the new world. If it fails, no rank has started.
struct Spawn {
    RankId parent;
    std::vector<SpawnedProgram> programs;
    Entries presets;
    void fields(auto& visit) { visit(parent, programs, presets); }
};

/// The answer is what a PMIx client on another host has committed.
struct Fetch {
    RankId owner;
    void fields(auto& visit) { visit(owner); }
};

/// Ends the job, so it has no answer.
struct Abort {
    RankId rank;
    int status = 1;
    std::string what; ///< follows "rank R on HOST " in the message
    void fields(auto& visit) { visit(rank, status, what); }
};

/// A rank has exited too early. It has no answer.
struct EarlyExit {
    RankId rank;
    bool awaited = false; ///< others wait for it at a fence; else it only did not finalize
    void fields(auto& visit) { visit(rank, awaited); }
};

using Request = std::variant<Fence, Publish, Lookup, Unpublish, Spawn, Fetch, Abort, EarlyExit>;

struct Answer {
    bool ok = true;
    std::string data; ///< on failure, the reason
    void fields(auto& visit) { visit(ok, data); }
};

using OnAnswer = std::function<void(const Answer&)>;
/// The callback is empty for a request that has no answer.
using Ask = std::function<void(Request, OnAnswer)>;

/// The Abort for a rank that called MPI_Abort or the like. A code that is not 0 never gives status 0.
Abort abort_by(RankId rank, int code, std::string_view reason);

} // namespace yasmin::pmi
