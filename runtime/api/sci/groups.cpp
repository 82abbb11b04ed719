#include <algorithm>

#include "runtime/api/sci/boundary.hpp"
#include "runtime/rank/split_type.hpp"

using namespace yasmin::runtime;

sci_group_p sci_world() {
    Runtime* runtime = Runtime::if_running();
    return runtime ? handle_of(&runtime->groups.world()) : nullptr;
}

int sci_get_rank(sci_group_p group) {
    int rank = 0;
    const int code = guarded([&](Runtime&) { rank = group_of(group).rank(); });
    return code ? code : rank;
}

int sci_get_groupsize(sci_group_p group) {
    int size = 0;
    const int code = guarded([&](Runtime&) { size = group_of(group).size(); });
    return code ? code : size;
}

int sci_group_create(sci_group_p parent, int count, const int* ranks, sci_group_p* group) {
    return guarded([&](Runtime& runtime) {
        require_together(group_of(parent), group && count >= 0 && (ranks || count == 0));
        *group = handle_of(runtime.groups.select(group_of(parent), {ranks, static_cast<std::size_t>(count)}));
    });
}

int sci_group_split(sci_group_p parent, int color, int key, sci_group_p* group) {
    return guarded([&](Runtime& runtime) {
        require_together(group_of(parent), group);
        *group = handle_of(runtime.groups.split(group_of(parent), color, key));
    });
}

int sci_group_split_type(sci_group_p parent, int type, const char* what, sci_group_p* group) {
    return guarded([&](Runtime& runtime) {
        require_together(group_of(parent), group && is_split_type(type, what));
        *group = handle_of(split_by_type(runtime.groups, group_of(parent), runtime.services.job, type, what));
    });
}

int sci_group_free(sci_group_p group) {
    return guarded([&](Runtime& runtime) {
        if (runtime.segments.any_over(group_of(group))) throw ApiError{SCI_ERR_STATE};
        runtime.groups.free(group_of(group));
    });
}

int sci_group_compare(sci_group_p one, sci_group_p other, int* result) {
    return guarded([&](Runtime&) {
        require(result);
        std::vector<int> these = group_of(one).job_ranks(), those = group_of(other).job_ranks();
        const bool identical = these == those;
        std::sort(these.begin(), these.end());
        std::sort(those.begin(), those.end());
        *result = identical ? SCI_GROUP_IDENTICAL : these == those ? SCI_GROUP_SIMILAR : SCI_GROUP_UNEQUAL;
    });
}

int sci_group_translate(sci_group_p from, int rank, sci_group_p to, int* result) {
    return guarded([&](Runtime&) {
        require(result && rank >= 0 && rank < group_of(from).size());
        *result = group_of(to).member_with(group_of(from).job_ranks()[rank]);
    });
}
