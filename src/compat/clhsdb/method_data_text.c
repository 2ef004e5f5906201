#include "compat/clhsdb/method_data_text.h"

#include <inttypes.h>

#include "compat/clhsdb/jhsdb_answer.h"
#include "hotspot/code/method_data.h"

/* jhsdb gives a call with types the name of one without. */
static const char *const TITLES[PROFILE_KINDS] = {
    [PROFILE_BIT] = "BitData",
    [PROFILE_COUNTER] = "CounterData",
    [PROFILE_JUMP] = "JumpData",
    [PROFILE_RECEIVER_TYPE] = "ReceiverTypeData",
    [PROFILE_VIRTUAL_CALL] = "VirtualCallData",
    [PROFILE_RET] = "RetData",
    [PROFILE_BRANCH] = "BranchData",
    [PROFILE_MULTI_BRANCH] = "MultiBranchData",
    [PROFILE_ARG_INFO] = "ArgInfoData",
    [PROFILE_CALL_TYPE] = "CounterData",
    [PROFILE_VIRTUAL_CALL_TYPE] = "VirtualCallData",
    [PROFILE_PARAMETERS_TYPE] = "ParametersTypeData",
    [PROFILE_SPECULATIVE_TRAP] = "SpeculativeTrapData",
};

static void write_method(struct writer *out, const struct java_method *method) {
    if (method)
        write_line(out, "%s.%s%s@" ADDRESS_FORMAT, method->class_name ?: "?",
                   method->method_name ?: "?", method->signature ?: "", method->address);
    else
        write_line(out, "unknown");
}

static void write_seen_type(struct writer *out, const struct seen_type *type) {
    if (type->class_name)
        write_klass_value(out, type->class_name);
    else
        write_literal(out, type->is_unknown ? "unknown" : "none");
    write_literal(out, type->was_null ? " (null seen)\n" : "\n");
}

static void write_types(struct writer *out, const struct profile_entry *entry, const char *label) {
    write_literal(out, entry->argument_count ? label : "");
    for (size_t i = 0; i < entry->argument_count; i++) {
        write_literal(out, "\t");
        write_format(out, "%zu: stack(%u) ", i, entry->arguments[i].slot);
        write_seen_type(out, &entry->arguments[i]);
    }
    if (entry->result) {
        write_literal(out, "\treturn type\t");
        write_seen_type(out, entry->result);
    }
}

static void write_rows(struct writer *out, const struct profile_entry *entry) {
    for (size_t i = 0; i < entry->row_count; i++) {
        const struct profile_row *row = &entry->rows[i];
        write_literal(out, "\t");
        if (row->class_name) {
            write_klass_value(out, row->class_name);
            write_line(out, "(%" PRId64 ")", row->count);
        } else if (entry->kind == PROFILE_RET) {
            write_line(out, " bci(%d: count(%" PRId64 ") displacement(%d))", row->bci, row->count,
                       row->displacement);
        } else {
            write_line(out, "count(%" PRId64 ") displacement(%d)", row->count, row->displacement);
        }
    }
}

static void write_counts(struct writer *out, const struct profile_entry *entry) {
    switch (entry->kind) {
    case PROFILE_BIT: /* jhsdb does not even end its line */
        break;
    case PROFILE_COUNTER:
    case PROFILE_CALL_TYPE:
        write_line(out, "count(%" PRId64 ")", entry->count);
        break;
    case PROFILE_JUMP:
    case PROFILE_BRANCH:
        write_line(out, "taken(%" PRId64 ") displacement(%d)", entry->count, entry->displacement);
        if (entry->kind == PROFILE_BRANCH) {
            write_literal(out, "\t");
            write_line(out, "not taken(%u)", entry->not_taken);
        }
        break;
    case PROFILE_MULTI_BRANCH:
        write_line(out, "default_count(%" PRId64 ") displacement(%d)", entry->count,
                   entry->displacement);
        write_rows(out, entry);
        break;
    case PROFILE_ARG_INFO:
        for (size_t i = 0; i < entry->row_count; i++)
            write_format(out, "  0x%" PRIx64, (uint64_t)entry->rows[i].count);
        write_literal(out, "\n");
        break;
    case PROFILE_SPECULATIVE_TRAP:
        write_literal(out, "\tMethod ");
        write_method(out, entry->speculator);
        break;
    default:
        write_line(out, "count(%" PRId64 ") entries(%zu)", entry->count, entry->row_count);
        write_rows(out, entry);
    }
}

static void write_entry(struct writer *out, const struct profile_entry *entry) {
    write_format(out, "%u bci: %u %s ", entry->offset, entry->bci, TITLES[entry->kind]);
    write_literal(out, "\t");
    if (entry->trap)
        write_format(out, "trap(%s%s) ", entry->trap, entry->was_recompiled ? " recompiled" : "");
    if (entry->flags)
        write_format(out, "flags(%u) ", entry->flags);
    write_counts(out, entry);
    write_types(out, entry, "\targument types");
}

void render_profile_entries_text(struct writer *out, const void *part) {
    const struct method_data *data = part;
    write_types(out, &data->parameters, "parameter types");
    for (size_t i = 0; i < data->count; i++) {
        if (i == data->bytecode_count)
            write_line(out, "--- Extra data:");
        write_entry(out, &data->entries[i]);
    }
}

void render_method_data_text(struct writer *out, const void *part) {
    const struct method_data *data = part;
    write_format(out, "MethodData " ADDRESS_FORMAT " for method ", data->address);
    write_method(out, data->method);
    render_profile_entries_text(out, data);
}
