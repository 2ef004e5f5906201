#include "hotspot/layout/layout.h"

#include "base/log.h"
#include "base/text.h"
#include "hotspot/layout/constants.h"
#include "hotspot/layout/layout_part.h"
#include "hotspot/layout/quirks.h"

#define MAX_FLAGS 10000

struct wanted {
    size_t offset; /* in struct layout */
    enum vm_need need;
    const char *aliases[MAX_ALIASES];
};

#define WANT_FIELD(name, need, ...) {offsetof(struct layout, field.name), need, {__VA_ARGS__}},
#define WANT_SIZE(name, need, ...) {offsetof(struct layout, size.name), need, {__VA_ARGS__}},
#define WANT_EITHER(need, ...) {0, need, {__VA_ARGS__}},
#define WANT_ZGC(name, ...) {offsetof(struct layout, zgc.name), NEED_NOTHING, {__VA_ARGS__}},
static const struct wanted FIELDS[] = {VM_FIELDS(WANT_FIELD)};
static const struct wanted SIZES[] = {VM_SIZES(WANT_SIZE)};
static const struct wanted ALTERNATIVES[] = {VM_ALTERNATIVES(WANT_EITHER)};
static const struct wanted ZGC[] = {ZGC_FIELDS(WANT_ZGC)};

static struct word read_field(const struct record *record, struct vm_field field) {
    uint64_t address = field.is_static ? field.place : record->address + field.place, value = 0;
    if (!field.size)
        return (struct word){0, READ_ABSENT};
    if (!field.is_static && !record->address)
        return (struct word){0, READ_THROUGH_NULL};
    if (!(record->copy && span_read(record->copy, address, &value, field.size)) &&
        !(record->memory && memory_read(record->memory, address, &value, field.size)))
        return (struct word){0, READ_UNREADABLE};
    return word_of(field.is_signed ? (uint64_t)sign_extend(value, field.size * 8U) : value);
}

struct word vm_field_read(struct memory *memory, uint64_t base, struct vm_field field) {
    return read_field(&(struct record){.memory = memory, .address = base}, field);
}

uint64_t record_get(struct record *record, struct vm_field field) {
    struct word word = read_field(record, field);
    record->failed |= !is_read(word);
    return word.value;
}

/* A pointer, an embedded structure and a field of no stated type all count as one word. */
struct vm_field layout_describe(const struct layout *layout, const struct vm_field_entry *entry) {
    static const char *const WRAPPERS[] = {"const ", "volatile ", "Atomic<"};
    if (!entry)
        return (struct vm_field){0};
    struct vm_field field = {.place = entry->place, .size = WORD, .is_static = entry->is_static};
    const char *name = entry->type;
    for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++)
        name += starts_with(name, WRAPPERS[i]) ? strlen(WRAPPERS[i]) : 0;
    char bare[256];
    bool wrapped = strstr(entry->type, "Atomic<");
    (void)snprintf(bare, sizeof bare, "%.*s", (int)strlen(name) - wrapped, name);

    field.is_handle = strcmp(bare, "OopHandle") == 0;
    const struct vm_type_entry *type = vmstructs_type(&layout->tables, bare);
    if (ends_with(bare, "signed char")) {
        field.size = 1;
        field.is_signed = !starts_with(bare, "un");
    } else if (type && type->size && type->size <= WORD) {
        field.size = (uint8_t)type->size;
        field.is_signed = type->is_integer && !type->is_unsigned;
    }
    return field;
}

void layout_refuse(struct layout *layout, enum vm_need need, struct warnings *warnings,
                   const char *cause) {
    static const char *const LOST[NEED_COUNT] = {
        [NEED_THREADS] = "Java threads cannot be recognised",
        [NEED_CODE] = "Java frames cannot be decoded",
        [NEED_COMPILED] = "compiled frames cannot be named",
        [NEED_OBJECTS] = "Java thread names and states cannot be read",
        [NEED_LOCKS] = "locks cannot be read",
    };
    layout->has[need] = false;
    warnings_add(warnings, "%s: %s", cause, LOST[need]);
}

static void report_missing(struct layout *layout, const struct wanted *wanted,
                           struct warnings *warnings) {
    log_debug("layout: there is no %s", wanted->aliases[0]);
    if (wanted->need != NEED_NOTHING)
        layout_refuse(
            layout, wanted->need, warnings,
            arena_printf(&layout->arena, "this JVM's vmStructs lack %s", wanted->aliases[0]));
}

static void *member(struct layout *layout, const struct wanted *wanted) {
    return (char *)layout + wanted->offset;
}

static const struct vm_field_entry *find_field(const struct vmstructs *tables,
                                               const struct wanted *wanted, char zgc_letter) {
    const struct vm_field_entry *entry = NULL;
    for (size_t i = 0; !entry && i < MAX_ALIASES && wanted->aliases[i]; i++) {
        char name[128];
        (void)snprintf(name, sizeof name, "%s", wanted->aliases[i]);
        for (char *mark; (mark = strchr(name, '?'));)
            *mark = zgc_letter;
        entry = vmstructs_field(tables, name);
        if (entry && i)
            log_debug("layout: %s is found as %s", wanted->aliases[0], name);
    }
    return entry;
}

static void resolve_fields(struct layout *layout, const struct vmstructs *tables,
                           struct warnings *warnings) {
    memset(layout->has, true, sizeof layout->has);
    for (const struct wanted *wanted = FIELDS; wanted < FIELDS + COUNT_OF(FIELDS); wanted++) {
        const struct vm_field_entry *entry = find_field(tables, wanted, 'Z');
        *(struct vm_field *)member(layout, wanted) = layout_describe(layout, entry);
        if (!entry)
            report_missing(layout, wanted, warnings);
    }
    for (size_t i = 0; i < COUNT_OF(ALTERNATIVES); i++)
        if (!find_field(tables, &ALTERNATIVES[i], 'Z'))
            report_missing(layout, &ALTERNATIVES[i], warnings);
    for (const struct wanted *wanted = SIZES; wanted < SIZES + COUNT_OF(SIZES); wanted++) {
        const struct vm_type_entry *type = NULL;
        for (size_t i = 0; !type && i < MAX_ALIASES && wanted->aliases[i]; i++)
            type = vmstructs_type(tables, wanted->aliases[i]);
        if (type && type->size)
            *(uint64_t *)member(layout, wanted) = type->size;
        else
            report_missing(layout, wanted, warnings);
    }
}

static bool read_flags(struct layout *layout, struct memory *memory) {
    uint64_t table = vm_field_or_zero(memory, 0, layout->field.flag_table);
    uint64_t count = MIN(vm_field_or_zero(memory, 0, layout->field.flag_count), MAX_FLAGS);
    for (uint64_t i = 0; i < count; i++) {
        struct record entry = {.memory = memory, .address = table + i * layout->size.flag};
        char name[128];
        if (!memory_string(memory, record_get(&entry, layout->field.flag_name), name, sizeof name))
            continue;
        struct vm_flag *flag = ARRAY_PUSH(&layout->flags);
        if (!flag)
            return false;
        flag->name = text_from_utf8(&layout->arena, name, strlen(name));
        flag->record = entry.address;
        flag->address = record_get(&entry, layout->field.flag_address);
    }
    return true;
}

uint64_t layout_flag_address(const struct layout *layout, const char *name) {
    for (size_t i = 0; i < layout->flags.count; i++)
        if (strcmp(layout->flags.items[i].name, name) == 0)
            return layout->flags.items[i].address;
    return 0;
}

bool layout_flag_is_on(const struct layout *layout, struct memory *memory, const char *name,
                       bool if_absent) {
    uint8_t value;
    return memory_read(memory, layout_flag_address(layout, name), &value, 1) ? value : if_absent;
}

int64_t layout_constant(const struct layout *layout, const char *name, int64_t if_absent) {
    const struct vm_constant_entry *constant = vmstructs_constant(&layout->tables, name);
    return constant ? constant->value : if_absent;
}

/*
 * JDK 13 to 16 export neither ZHeap's table of forwardings, which follows its table of pages, nor
 * most of a ZForwarding (zHeap.hpp and zForwarding.hpp in JDK 16).
 */
static void complete_early_zgc(struct zgc_layout *zgc) {
    if (zgc->load_good_mask.size || zgc->forwarding_table.size || !zgc->forwarding_length.size)
        return;
    zgc->forwarding_table = word_at(zgc->page_table.place + 2 * WORD);
    zgc->forwarding_range = word_at(0);
    zgc->forwarding_shift = word_at(zgc->forwarding_length.place - WORD);
    zgc->forwarding_users =
        (struct vm_field){.place = zgc->forwarding_size - WORD, .size = sizeof(int32_t)};
}

static void resolve_zgc(struct layout *layout, const struct vmstructs *tables,
                        const struct hotspot_port *port) {
    char letter = layout->zgc.is_renamed ? 'X' : 'Z';
    for (const struct wanted *wanted = ZGC; wanted < ZGC + COUNT_OF(ZGC); wanted++)
        *(struct vm_field *)member(layout, wanted) =
            layout_describe(layout, find_field(tables, wanted, letter));
    layout->zgc.fixed_offset_mask = (uint64_t)layout_constant(layout, "ZAddressOffsetMask", 0);
    const struct vm_type_entry *forwarding =
        vmstructs_type(tables, letter == 'X' ? "XForwarding" : "ZForwarding");
    layout->zgc.forwarding_size = forwarding ? forwarding->size : 0;
    layout->zgc.shift_follows_colour = port->zgc_shift_follows_colour;
    complete_early_zgc(&layout->zgc);
    /* JDK 27 no longer exports _ref_count, but it is where JDK 25 has it (zForwarding.hpp). */
    if (!layout->zgc.forwarding_users.size &&
        layout->zgc.forwarding_size == port->zgc_forwarding_bytes)
        layout->zgc.forwarding_users = (struct vm_field){
            .place = layout->zgc.forwarding_size - 6 * WORD, .size = sizeof(int32_t)};
}

static struct oop_map_coding resolve_oop_maps(const struct layout *layout) {
    return (struct oop_map_coding){
        .type_mask = layout_constant(layout, "OopMapValue::type_mask_in_place", 0),
        .name_shift = layout_constant(layout, "OopMapValue::register_shift", 0) & 31,
        .reference_type = layout_constant(layout, "OopMapValue::oop_value", -1),
        .narrow_type = layout_constant(layout, "OopMapValue::narrowoop_value", -1),
        .saved_type = layout_constant(layout, "OopMapValue::callee_saved_value", -1),
        .derived_type = layout_constant(layout, "OopMapValue::derived_oop_value", -1),
        .register_count =
            (uint64_t)layout_constant(layout, "ConcreteRegisterImpl::number_of_registers", 0),
    };
}

static void resolve_settings(struct layout *layout, const struct vmstructs *tables,
                             struct memory *memory) {
    layout->compressed_oops = layout_flag_is_on(layout, memory, "UseCompressedOops", false);
    layout->compressed_classes =
        layout_flag_is_on(layout, memory, "UseCompressedClassPointers", true);
    layout->compact_headers = layout_flag_is_on(layout, memory, "UseCompactObjectHeaders", false);
    layout->uses_jvmci = layout_flag_is_on(layout, memory, "UseJVMCICompiler", false);
    /* JDK 28 always uses the table, so it has no flag, and a monitor keeps no displaced header. */
    bool keeps_header = vmstructs_field(tables, "ObjectMonitor::_metadata") ||
                        vmstructs_field(tables, "ObjectMonitor::_header");
    layout->uses_monitor_table = layout_flag_is_on(layout, memory, "UseObjectMonitorTable",
                                                   layout->compact_headers || !keeps_header);
    layout->is_interpreting = layout_flag_is_on(layout, memory, "UseInterpreter", true);
    layout->is_compiling = layout_flag_is_on(layout, memory, "UseCompiler", true);
    layout->shares_classes = layout_flag_is_on(layout, memory, "UseSharedSpaces",
                                               vm_field_or_zero(memory, 0, layout->field.archive));
    layout->being_initialized = layout_constant(layout, "InstanceKlass::being_initialized", -1);
    layout->fully_initialized = layout_constant(layout, "InstanceKlass::fully_initialized", -1);
    layout->compact_class_shift = layout_constant(layout, "markWord::klass_shift", 0) & 63;
    layout->deoptimization_kind = layout_constant(layout, "CodeBlobKind::Deoptimization", -1);
    layout->uncommon_trap_kind = layout_constant(layout, "CodeBlobKind::UncommonTrap", -1);
    layout->upcall_kind = layout_constant(layout, "CodeBlobKind::Upcall", -1);

    if (layout_flag_is_on(layout, memory, "UseShenandoahGC", false))
        layout->collector = COLLECTOR_SHENANDOAH;
    if (layout_flag_is_on(layout, memory, "UseZGC", false)) {
        bool has_both = vmstructs_type(tables, "XHeap");
        layout->zgc.is_renamed =
            has_both && !layout_flag_is_on(layout, memory, "ZGenerational", true);
        resolve_zgc(layout, tables, &memory->target->arch->port);
        layout->collector =
            layout->zgc.load_good_mask.size ? COLLECTOR_GENERATIONAL_Z : COLLECTOR_Z;
    }
}

/* JDK 8's release is HotSpot's number. The JDK's is in "JRE (1.8.0_472-b08)" (vm_version.cpp). */
static const char *read_version(struct layout *layout, struct memory *memory) {
    static const char MARK[] = "JRE (";
    char text[1024];
    struct vm_field field =
        layout->field.single_code_heap.size ? layout->field.vm_info : layout->field.vm_release;
    if (!memory_string(memory, vm_field_or_zero(memory, 0, field), text, sizeof text))
        return NULL;
    const char *version = text;
    for (const char *mark = strstr(text, MARK); mark; mark = strchr(mark + 1, '('))
        if (starts_with(mark, "(1.")) {
            version = mark + 1;
            break;
        }
    return text_from_utf8(&layout->arena, version, strcspn(version, ")"));
}

/* The VM's internal_vm_info_string begins "PRODUCT (RELEASE) for" (abstract_vm_version.cpp). */
static void read_product(struct layout *layout, struct memory *memory) {
    char text[1024];
    if (!memory_string(memory, vm_field_or_zero(memory, 0, layout->field.vm_info), text,
                       sizeof text))
        return;
    const char *release = strstr(text, " (");
    if (!release)
        return;
    layout->product = text_from_utf8(&layout->arena, text, (size_t)(release - text));
    layout->release = text_from_utf8(&layout->arena, release + 2, strcspn(release + 2, ")"));
}

/* The flags are final by the time the VM loads java.lang.Thread (create_vm in threads.cpp). */
static bool is_ready(const struct layout *layout, struct memory *memory) {
    return !is_null(vm_field_read(memory, 0, layout->field.thread_class));
}

static void log_choices(const struct layout *layout) {
    static const char *const COLLECTORS[] = {"only in pauses", "concurrently, as Shenandoah does",
                                             "concurrently, as ZGC does",
                                             "concurrently, as generational ZGC does"};
    const struct vm_quirks *quirks = &layout->quirks;
    log_debug("layout: JVM %s, with %zu types, %zu fields and %zu flags; it moves objects %s",
              layout->version, layout->tables.types.count, layout->tables.fields.count,
              layout->flags.count, COLLECTORS[layout->collector]);
    log_debug("layout: compressed_oops=%d compressed_classes=%d compact_headers=%d "
              "monitor_table=%d jvmci=%d cds=%d",
              layout->compressed_oops, layout->compressed_classes, layout->compact_headers,
              layout->uses_monitor_table, layout->uses_jvmci, layout->shares_classes);
    log_debug("layout: assuming sweeper=%d bcp_slot=%d excluded_stream_byte=%u "
              "continuation_entry_bytes=%u polling_page=%d monitors_pin=%d",
              quirks->has_sweeper, quirks->slots.bcp, quirks->excluded_stream_byte,
              (unsigned)quirks->continuation_entry_bytes, quirks->polls_one_page,
              quirks->monitors_always_pin);
}

bool layout_resolve(struct layout *layout, struct module *libjvm, struct memory *memory,
                    struct error *error) {
    bool resolved = vmstructs_read(&layout->tables, libjvm, memory, error);
    if (resolved) {
        resolve_fields(layout, &layout->tables, libjvm->owner->warnings);
        constants_resolve(layout, libjvm->owner->warnings);
        resolved = is_ready(layout, memory) || !memory->target->can.run ||
                   vm_not_ready(memory->target, error);
    }
    resolved = resolved && (read_flags(layout, memory) || error_no_memory(error));
    if (resolved) {
        resolve_settings(layout, &layout->tables, memory);
        layout->oop_maps = resolve_oop_maps(layout);
        layout->quirks = quirks_for(layout, memory->target->arch);
        layout->version = read_version(layout, memory) ?: "unknown";
        read_product(layout, memory);
        log_choices(layout);
    }
    return resolved;
}

void layout_clear(struct layout *layout) {
    free(layout->flags.items);
    vmstructs_clear(&layout->tables);
    vmstructs_clear(&layout->memo->catalog);
    arena_clear(&layout->memo->arena);
    arena_clear(&layout->arena);
}
