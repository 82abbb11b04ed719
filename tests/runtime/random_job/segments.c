/* The main threads make a group and a segment, use them and destroy them, while the other threads go on. */
#include "job.h"

static void use_segment(sci_group_p group, Random* agreed, Random* own) {
    const size_t member = sci_get_rank(group), members = sci_get_groupsize(group);
    const size_t share = ONE_OF(agreed, 5, 3000, 30000), next = (member + 1) % members;
    const int kind = any_kind(agreed);
    const uint64_t key = below(agreed, SIZE_MAX) | 1;
    sci_distr_seg_p segment;
    struct {
        sci_mutex_t mutex;
        uint64_t count;
        char shares[];
    }* all = create_segment(group, agreed, sizeof *all + members * share, kind, &segment);

    /* Nothing is left of an earlier segment at this address, in its bytes or in its locks. */
    EXPECT_ZEROES(own, kind, all->shares + next * share, share);
    store_pattern(own, kind, all->shares + next * share, share, key, next * share);
    uint64_t count;
    MUST(sci_mutex_lock(&all->mutex));
    copy(own, kind, &count, &all->count, sizeof count);
    uint64_t bits = (uint64_t)1 << count++;
    copy(own, kind, &all->count, &count, sizeof count);
    MUST(sci_mutex_unlock(&all->mutex));
    MUST(sci_barrier(group));

    EXPECT_PATTERN(own, kind, all->shares, members * share, key, 0);
    MUST(sci_reduce(group, &bits, &bits, 1, SCI_UINT64, SCI_SUM));
    EXPECT(bits, ((uint64_t)1 << members) - 1);
    if (member == 0) MUST(sci_mutex_lock(&all->mutex)); /* it goes with its segment */
    MUST(sci_destroy_distr_seg(segment));
}

static void use_group(struct Thread* thread) {
    if (!thread->is_main) return;
    Random agreed = {hash(round_number, KINDS)};
    const size_t colours = ONE_OF(&agreed, 1, 2);
    sci_group_p group;
    MUST(sci_group_split(sci_world(), (int)below(&thread->random, colours), (int)below(&thread->random, 100),
                         &group));
    use_segment(group, &agreed, &thread->random);
    use_segment(group, &agreed, &thread->random);
    MUST(sci_group_free(group));
}

const struct Workload segments = {"segments", .once = use_group};
