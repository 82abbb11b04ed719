#include "pmi/port_greeting.hpp"

#include "base/error.hpp"
#include "pmi/codec.hpp"

namespace yasmin::pmi {

std::string PortGreeting::receive(std::string_view bytes) {
    input_ += bytes;
    std::string_view rest = input_;
    const std::optional<Command> command = is_pmi2_ ? take_pmi2(rest) : take_pmi1(rest);
    if (!command) return "";
    if (is_pmi2_) {
        // Slurm's client has the one name, and MPICH's the other.
        id_ = command->number(command->find("srcid") ? "srcid" : "pmirank");
    } else if (command->name == "initack" || command->name == "is_free") {
        only_asks_ = command->name == "is_free";
        id_ = command->number("pmiid");
    } else if (command->name == "init" && command->number("pmi_version") == 2) {
        is_pmi2_ = true;
        input_.erase(0, input_.size() - rest.size());
        return encode_pmi1(
                   {"response_to_init", {{"rc", "0"}, {"pmi_version", "2"}, {"pmi_subversion", "0"}}}) +
               receive("");
    } else {
        fail("it does not say its PMI_ID");
    }
    return "";
}

std::string PortGreeting::refusal() const {
    return is_pmi2_
               ? encode_pmi2({"fullinit-response", {{"errmsg", "the rank's place is taken"}, {"rc", "-1"}}})
               : encode_pmi1({"refused", {{"rc", "-1"}, {"msg", "the_rank's_place_is_taken"}}});
}

} // namespace yasmin::pmi
