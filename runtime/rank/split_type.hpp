// Splitting a group by what its members have in common.
#pragma once

#include "runtime/rank/groups.hpp"

namespace yasmin::runtime {

/// Whether `type` is an SCI_SPLIT_*, and `what` is something that it takes.
bool is_split_type(int type, const char* what);

/// Collective over `parent`: sci_group_split_type, for arguments that pass `is_split_type`.
Group* split_by_type(Groups& groups, Group& parent, const Job& job, int type, const char* what);

} // namespace yasmin::runtime
