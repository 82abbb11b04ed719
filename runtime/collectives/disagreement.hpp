// What follows when the members of a group are not in the same collective call. A signature is too short to
// print, so the members then tell each other their calls as text.
#pragma once

#include <string>
#include <vector>

#include "runtime/collectives/signature.hpp"

namespace yasmin::runtime {

class Group;

/// Thrown by a collective call. After a mismatch all members throw it, and all must call `explain_mismatch`
/// before they use the group again. A call that a member has abandoned ends the job.
struct Disagreement : std::exception {
    Disagreement(Group& in, Signature merged) : group(in), outcome(merged) {}
    const char* what() const noexcept override { return "the ranks are in different collective calls"; }

    Group& group;
    Signature outcome;
};

/// The arguments on which the members of a call must agree, each as in "root=2".
using Arguments = std::vector<std::string>;

inline void append_arguments(Arguments&) {}
template <class Value, class... More>
void append_arguments(Arguments& list, std::string_view name, const Value& value, const More&... more) {
    if constexpr (requires { typename Value::element_type; }) { // a span
        for (std::size_t i = 0; i < value.size(); ++i)
            list.push_back(fmt::format("{}[{}]={}", name, i, value[i]));
    } else {
        list.push_back(fmt::format("{}={}", name, value));
    }
    append_arguments(list, more...);
}

/// Takes names and values in turn.
template <class... NamesAndValues>
[[gnu::cold, gnu::noinline]] Arguments arguments(NamesAndValues... names_and_values) {
    Arguments list;
    append_arguments(list, names_and_values...);
    return list;
}

/// As in "sci_broadcast(bytes=8, root=2)".
std::string with_arguments(const std::string& name, Arguments shown);

/// A collective call as the program made it.
struct CallText {
    std::string name;
    Arguments arguments;
    /// What is wrong with the arguments, whatever the other members gave.
    std::string complaint;

    void fields(auto& visit) { visit(name, arguments, complaint); }
};

/// Collective, after a mismatch. Gives all members the same message, which names the calls and their ranks.
std::string explain_mismatch(Group& group, const CallText& own);

} // namespace yasmin::runtime
