#include <algorithm>

#include "runtime/api/sci/boundary.hpp"
#include "runtime/rank/split_type.hpp"

using namespace yasmin::runtime;

namespace {

template <class Make, class... Describe>
int create(const char* call, sci_group_p handle, sci_group_p* group, const Make& make,
           const Describe&... describe) {
    const auto body = [&](Runtime& runtime) {
        Group& parent = group_of(handle);
        require_together(parent, group, "group is NULL; pass the address of a sci_group_p");
        Group* made = make(runtime, parent);
        *group = made ? open_handle<sci_group_p>(*made) : nullptr;
    };
    return guarded(call, body, describe...);
}

std::string name_of_split_type(int type) {
    constexpr const char* kNames[] = {"SHARED", "FILEPATH", "DEVICE", "LOCALE"};
    return type < SCI_SPLIT_SHARED || type > SCI_SPLIT_LOCALE
               ? std::to_string(type)
               : std::string("SCI_SPLIT_") + kNames[type - SCI_SPLIT_SHARED];
}

} // namespace

sci_group_p sci_world() {
    const Runtime* runtime = Runtime::if_running();
    return runtime ? runtime->world_handle : nullptr;
}

int sci_get_rank(sci_group_p group) {
    return is_open(group) ? group_of(group).rank() : refuse_handle(__func__, group);
}

int sci_get_groupsize(sci_group_p group) {
    return is_open(group) ? group_of(group).size() : refuse_handle(__func__, group);
}

int sci_group_create(sci_group_p parent, int count, const int* ranks, sci_group_p* group) {
    const std::span<const int> members(ranks, ranks ? std::max(count, 0) : 0);
    const auto select = [&](Runtime& runtime, Group& from) {
        require_together(from, count >= 0, "the count is {}; it cannot be negative", count);
        require_together(from, ranks || count == 0, "ranks is NULL; list the new group's members");
        return runtime.groups.select(from, members);
    };
    return create(__func__, parent, group, select,
                  [&] { return arguments("count", count, "ranks", members); });
}

int sci_group_split(sci_group_p parent, int color, int key, sci_group_p* group) {
    return create(__func__, parent, group,
                  [&](Runtime& runtime, Group& from) { return runtime.groups.split(from, color, key); });
}

int sci_group_split_type(sci_group_p parent, int type, const char* what, sci_group_p* group) {
    const auto split = [&](Runtime& runtime, Group& from) {
        require_together(from, is_split_type(type, what),
                         "cannot split by type {} and {}; yasmin.h lists the types and what each takes",
                         name_of_split_type(type), what ? what : "NULL");
        return split_by_type(runtime.groups, from, runtime.services.job, type, what);
    };
    return create(__func__, parent, group, split, [&] {
        return type == SCI_SPLIT_LOCALE && what ? arguments("type", name_of_split_type(type), "what", what)
                                                : arguments("type", name_of_split_type(type));
    });
}

int sci_group_free(sci_group_p group) {
    return guarded(__func__, [&](Runtime& runtime) {
        if (runtime.segments.any_over(group_of(group)))
            misuse(SCI_ERR_STATE, "the group still has a segment, counter or heap; destroy those first");
        runtime.groups.free(group_of(group));
        close_handle(group);
    });
}

int sci_group_retire(sci_group_p group) {
    return guarded(__func__, [&](Runtime& runtime) {
        runtime.retire(group_of(group));
        close_handle(group);
    });
}

int sci_group_compare(sci_group_p one, sci_group_p other, int* result) {
    return guarded(__func__, [&](Runtime&) {
        require(result, "result is NULL; pass the address of an int");
        std::vector<int> these = group_of(one).job_ranks(), those = group_of(other).job_ranks();
        const bool identical = these == those;
        std::sort(these.begin(), these.end());
        std::sort(those.begin(), those.end());
        *result = identical ? SCI_GROUP_IDENTICAL : these == those ? SCI_GROUP_SIMILAR : SCI_GROUP_UNEQUAL;
    });
}

int sci_group_translate(sci_group_p from, int rank, sci_group_p to, int* result) {
    return guarded(__func__, [&](Runtime&) {
        require(result, "result is NULL; pass the address of an int");
        require_member(group_of(from), rank);
        *result = group_of(to).member_with(group_of(from).job_ranks()[rank]);
    });
}
