#include "target/direct.h"

#include "target/memory_copy.h"
#include "target/snapshot/snapshot.h"

struct span target_direct_span(struct target *target, uint64_t address) {
    const struct memory_copy *copy = attached_copy_of(target);
    const struct snapshot *snapshot = target->snapshot;
    if (!copy && !snapshot)
        return core_direct_span(target, address);
    const struct span *piece =
        copy ? span_holding(copy->pieces.items, copy->pieces.count, address)
             : span_holding(snapshot->pieces.items, snapshot->pieces.count, address);
    return piece && piece->buffer ? *piece : (struct span){0};
}
