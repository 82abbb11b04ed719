// Collectives over a team or an active set. Each returns 0, or ends the job.
#pragma once

#include "runtime/api/shmem/transfers.hpp"
#include "runtime/collectives/reducer.hpp"

namespace yasmin::runtime {
class Group;
}

namespace yasmin::shmem {

/// Who takes part in a call.
struct Participants {
    runtime::Group* group;
    const char* call;
};

Participants team_participants(shmem_team_t team, const char* call);
Participants active_set_participants(int start, int log_stride, int size, const long* work_array,
                                     const char* call);

int synchronise(Participants participants);
int broadcast(Participants participants, void* dest, const void* source, std::size_t bytes, int root,
              bool also_to_root);
/// The members' sizes may differ.
int collect(Participants participants, void* dest, const void* source, std::size_t bytes);
int fixed_collect(Participants participants, void* dest, const void* source, std::size_t bytes);
/// `strides.count` elements go from each member to each.
int all_to_all(Participants participants, void* dest, const void* source, const Strides& strides);
int reduce(Participants participants, void* dest, const void* source, std::size_t count, sci_op_t op,
           runtime::Reducer (*reducer_for)(sci_op_t));

} // namespace yasmin::shmem
