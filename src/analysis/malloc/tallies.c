#include "analysis/malloc/tallies.h"

#include "analysis/malloc/map.h"

void tallies_clear(struct tallies *tallies) {
    address_map_clear(&tallies->by_size);
    free(tallies->all.items);
    *tallies = (struct tallies){0};
}

struct tally *tally_for(struct tallies *tallies, uint64_t size) {
    struct tally *tally = address_map_get(&tallies->by_size, size);
    if (tally)
        return tally;
    tally = arena_alloc(&tallies->by_size.arena, sizeof *tally);
    if (!address_map_put(&tallies->by_size, size, tally) || !ARRAY_APPEND(&tallies->all, &tally, 1))
        return NULL;
    tally->group.size = size;
    if (size / 16 < SMALL_SIZES)
        tallies->small[size / 16] = tally;
    return tally;
}

/* The samples stay evenly spread: when they are too many, every other one goes. */
void tally_sample(struct tally *tally, uint64_t address) {
    struct chunk_group *group = &tally->group;
    group->samples[group->sample_count++] = address;
    if (group->sample_count < MAX_GROUP_SAMPLES)
        return;
    group->sample_count /= 2;
    for (unsigned i = 0; i < group->sample_count; i++)
        group->samples[i] = group->samples[2 * i + 1];
    tally->skipped = 2 * tally->skipped + 1;
}

/* Each side keeps a share of the samples that is like its share of the chunks. */
static void merge_group(struct chunk_group *sum, const struct chunk_group *added) {
    add_total(&sum->total, added->total);
    if (!added->total.count)
        return;
    uint64_t all = sum->total.count;
    unsigned share = (unsigned)((MAX_GROUP_SAMPLES * added->total.count + all / 2) / all);
    unsigned taken = MIN(share, added->sample_count);
    sum->sample_count = MIN(sum->sample_count, MAX_GROUP_SAMPLES - share);
    for (unsigned i = 0; i < taken; i++)
        sum->samples[sum->sample_count++] = added->samples[i * added->sample_count / taken];
}

bool tallies_merge(struct tallies *sum, const struct tallies *added) {
    for (size_t i = 0; i < added->all.count; i++) {
        struct tally *tally = tally_for(sum, added->all.items[i]->group.size);
        if (!tally)
            return false;
        merge_group(&tally->group, &added->all.items[i]->group);
    }
    return true;
}
