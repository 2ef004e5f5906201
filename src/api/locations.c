#include "analysis/addresses/location_details.h"
#include "api/api.h"
#include "locate/kind_names.h"

struct jhsdb_location {
    enum location_kind kind;
    const char *name;
    jhsdb_frame *frames;
    size_t frame_count;
};

struct jhsdb_classification {
    struct copier copier;
    jhsdb_location *locations;
    size_t count;
};

static const char *name_of(const struct location *location) {
    switch (location->kind) {
    case LOCATION_NMETHOD_CODE:
    case LOCATION_NMETHOD_DATA:
        return location->blob->nmethod->method ? location->blob->nmethod->method->name : NULL;
    case LOCATION_NATIVE:
        return location->sites[location->site_count - 1].name;
    case LOCATION_METHOD:
        return location->method->name;
    case LOCATION_JAVA_THREAD:
    case LOCATION_THREAD_STACK:
        return location->thread->name;
    default:
        return location->name;
    }
}

static jhsdb_location copy_location(struct copier *copier, const struct location *location) {
    jhsdb_location copy = {.kind = location->kind,
                           .name = copy_name(copier, name_of(location)),
                           .frames =
                               copier_array(copier, location->site_count, sizeof *copy.frames),
                           .frame_count = location->site_count};
    for (size_t i = 0; copy.frames && i < location->site_count; i++)
        copy.frames[i] = (jhsdb_frame){.site = copy_site(copier, &location->sites[i]),
                                       .pc = location->address,
                                       .approximate = location->approximate};
    return copy;
}

jhsdb_classification *jhsdb_classify(jhsdb_target *target, const uint64_t *addresses, size_t count,
                                     jhsdb_error **error) {
    if (!target || (count && !addresses))
        return fail_for_null(target ? "addresses" : "target", error);
    struct error failure;
    UNINTERRUPTED;
    const struct location *locations =
        count ? classify_with_structures(target->debuggee, addresses, count, &failure) : NULL;
    if (count && !locations)
        return fail_with(&failure, error);
    jhsdb_classification *copy = calloc(1, sizeof *copy);
    if (!copy)
        return fail_without_memory(error);
    copy->count = count;
    copy->locations = copier_array(&copy->copier, count, sizeof *copy->locations);
    for (size_t i = 0; copy->locations && i < count; i++)
        copy->locations[i] = copy_location(&copy->copier, &locations[i]);
    if (copier_finish(&copy->copier))
        return copy;
    jhsdb_classification_free(copy);
    return fail_without_memory(error);
}

void jhsdb_classification_free(jhsdb_classification *classification) {
    if (classification)
        copier_clear(&classification->copier);
    free(classification);
}

const jhsdb_location *jhsdb_classification_location(const jhsdb_classification *classification,
                                                    size_t index) {
    return index < classification->count ? &classification->locations[index] : NULL;
}

jhsdb_location_kind_t jhsdb_location_kind(const jhsdb_location *location) {
    switch (location->kind) {
        PUBLISHED(LOCATION_NMETHOD_CODE);
        PUBLISHED(LOCATION_NMETHOD_DATA);
        PUBLISHED(LOCATION_INTERPRETER);
        PUBLISHED(LOCATION_STUB);
        PUBLISHED(LOCATION_FREE_CODE_CACHE);
        PUBLISHED(LOCATION_NATIVE);
        PUBLISHED(LOCATION_METHOD);
        PUBLISHED(LOCATION_KLASS);
        PUBLISHED(LOCATION_JAVA_THREAD);
        PUBLISHED(LOCATION_THREAD_STACK);
        PUBLISHED(LOCATION_JAVA_HEAP);
        PUBLISHED(LOCATION_VM_STRUCTURE);
    case LOCATION_UNKNOWN:
        break;
    }
    return JHSDB_LOCATION_UNKNOWN;
}

const char *jhsdb_location_kind_name(const jhsdb_location *location) {
    return location_kind_name(location->kind);
}

const char *jhsdb_location_name(const jhsdb_location *location) {
    return location->name;
}

const jhsdb_frame *jhsdb_location_frame(const jhsdb_location *location, size_t index) {
    return index < location->frame_count ? &location->frames[index] : NULL;
}
