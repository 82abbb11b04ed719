// Collectives over a team or an active set. Each returns 0, or ends the job.
#pragma once

#include "runtime/api/shmem/transfers.hpp"
#include "runtime/collectives/reducer.hpp"

namespace yasmin::runtime {
class Group;
}

namespace yasmin::shmem {

/// Who takes part in a call.
struct Party {
    runtime::Group* group;
    const char* call;
};

Party team_party(shmem_team_t team, const char* call);
Party active_set_party(int start, int log_stride, int size, const long* work_array, const char* call);

int synchronise(Party party);
int broadcast(Party party, void* dest, const void* source, std::size_t bytes, int root, bool also_to_root);
/// The members' sizes may differ.
int collect(Party party, void* dest, const void* source, std::size_t bytes);
int collect_alike(Party party, void* dest, const void* source, std::size_t bytes);
/// `strides.count` elements go from each member to each.
int all_to_all(Party party, void* dest, const void* source, const Strides& strides);
int reduce(Party party, void* dest, const void* source, std::size_t count, sci_op_t op,
           runtime::Reducer (*reducer_for)(sci_op_t));

} // namespace yasmin::shmem
