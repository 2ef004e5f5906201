#include "hotspot/recovery/tables.h"

#include "arch/replay.h"
#include "native/symbols.h"
#include "target/core/stand_in.h"
#include "target/initial_image.h"

struct construction {
    uint64_t stride;
    bool fills_tables;
};

/* Another constructor may have set any variable, so only the GOT and its like are known. */
static bool read_constant(void *context, uint64_t address, void *buffer, size_t size) {
    const struct initial_image *image = context;
    return range_contains(image->relro, address) &&
           span_read(&image->memory, address, buffer, size);
}

static void watch_store(void *context, uint64_t address, size_t size, struct known_value value) {
    (void)size, (void)value;
    struct construction *construction = context;
    construction->fills_tables |= address == construction->stride;
}

static void apply_store(void *image, uint64_t address, size_t size, struct known_value value) {
    initial_image_store(image, address, value.known ? value.bits : UNKNOWN_WORD, size);
}

/* Most compilers leave the tables' strides, and many the fields' offsets, to a constructor. */
static bool construct_tables(struct initial_image *image, struct jvm *jvm, bool *is_static) {
    const struct arch *arch = jvm->target->arch;
    struct reader code = span_reader(&image->memory), constants = {read_constant, image};
    struct construction construction = {
        .stride = module_find_export(jvm->libjvm, "gHotSpotVMStructEntryArrayStride")};
    uint64_t entry, stride;
    *is_static = reader_word(code, construction.stride, &stride) && stride;
    if (*is_static)
        return true;
    for (uint64_t at = image->constructors.begin;
         at < image->constructors.end && reader_word(code, at, &entry); at += WORD) {
        replay_function(arch, code, constants, entry,
                        &(struct replay){.store = watch_store, .context = &construction});
        if (construction.fills_tables)
            return replay_function(arch, code, constants, entry,
                                   &(struct replay){.store = apply_store, .context = image});
    }
    return false;
}

/*
 * A few constants are computed as the VM starts. Unless the constructor was replayed, any that is 0
 * may be one of them. A field's place should never be unknown.
 */
static bool drop_unknown_entries(struct vmstructs *tables, bool trusts_zeros) {
    size_t kept = 0;
    for (size_t i = 0; i < tables->constants.count; i++)
        if ((uint32_t)tables->constants.items[i].value != UNKNOWN_HALF_WORD &&
            (trusts_zeros || tables->constants.items[i].value))
            tables->constants.items[kept++] = tables->constants.items[i];
    tables->constants.count = kept;
    for (size_t i = 0; i < tables->fields.count; i++)
        if (!tables->fields.items[i].is_static && tables->fields.items[i].place == UNKNOWN_WORD)
            return false;
    return true;
}

static bool is_rebuilt(struct initial_image *image, struct jvm *jvm, bool *is_static) {
    AUTO_CLOSE int fd =
        jvm->target->operations->open_mapped_file(jvm->target, &jvm->libjvm->mapping);
    return fd >= 0 && initial_image_load(image, fd, jvm->libjvm->bias, true) &&
           construct_tables(image, jvm, is_static);
}

bool resolve_layout_from_file(struct jvm *jvm, struct error *error) {
    AUTO_INITIAL_IMAGE struct initial_image image = {0};
    AUTO_MEMORY struct memory memory = {.target = jvm->target};
    bool is_static = false;
    /* Without the file, the core may still hold the tables. */
    if (is_rebuilt(&image, jvm, &is_static))
        core_set_stand_in(jvm->target, image.memory);
    bool is_resolved = layout_resolve(&jvm->layout, jvm->libjvm, &memory, error);
    core_set_stand_in(jvm->target, (struct span){0});
    if (is_resolved && !drop_unknown_entries(&jvm->layout.tables, !is_static)) {
        memset(jvm->layout.has, false, sizeof jvm->layout.has);
        return error_set(error, ERROR_BAD_DATA, "the vmStructs of %s are not dumped",
                         jvm->libjvm->path);
    }
    return is_resolved;
}
