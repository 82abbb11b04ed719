/* splitting TYPE [WHAT...]: splits the world, and prints each rank's group, as in "0,1 0,1 - 3".
 * Ranks take the WHATs in turn. */
#include "../runtime/subject.h"

int main(int argc, char** argv) {
    static const char* const types[] = {"none", "shared", "path", "device", "locale"};
    MUST(sci_init(&argc, &argv));
    rank = sci_get_rank(sci_world());
    ranks = sci_get_groupsize(sci_world());
    int type = SCI_SPLIT_LOCALE;
    while (type > 0 && strcmp(argv[1], types[type]) != 0) --type;

    sci_set_errors(SCI_ERRORS_RETURN);
    sci_group_p group = NULL;
    const int code =
        sci_group_split_type(sci_world(), type, argc > 2 ? argv[2 + rank % (argc - 2)] : NULL, &group);
    char own[64] = "-", all[16][sizeof own];
    if (code != SCI_OK) snprintf(own, sizeof own, "%s", code == SCI_ERR_ARGUMENT ? "refused" : "failed");
    for (int member = 0, end = 0; group && member < sci_get_groupsize(group); ++member) {
        int in_world;
        MUST(sci_group_translate(group, member, sci_world(), &in_world));
        end += snprintf(own + end, sizeof own - end, member ? ",%d" : "%d", in_world);
    }
    if (group) MUST(sci_barrier(group));
    MUST(sci_allgather(sci_world(), own, sizeof own, all));
    for (int other = 0; rank == 0 && other < ranks; ++other)
        printf("%s%c", all[other], other + 1 < ranks ? ' ' : '\n');
    return 0;
}
