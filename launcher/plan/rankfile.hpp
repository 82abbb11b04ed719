// Open MPI's rankfile: a line "rank N=HOST slot=CORES" for each rank.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "hostfiles/host_list.hpp"

namespace yasmin {

struct RankfileLine {
    int rank = 0;
    int number = 0;        ///< Of the line, from 1.
    int host = 0;          ///< The place in Rankfile::hosts, or if `relative`, among the job's hosts.
    bool relative = false; ///< As in "+n2".
    std::string slots;     ///< A valid SlotList.
};

struct Rankfile {
    std::string origin;              ///< Its name in messages.
    HostList hosts;                  ///< Those that it names, with a slot for each line.
    std::vector<RankfileLine> lines; ///< By rank, from 0 and with none missing.

    /// Hosts that get the same name become one.
    void rename_hosts(const std::function<std::string(const Host&)>& new_name);
};

/// Throws an Error that names the place and the cause. The path "-" is standard input.
Rankfile read_rankfile(const std::string& path);
Rankfile parse_rankfile(std::string_view text, std::string_view origin);

} // namespace yasmin
