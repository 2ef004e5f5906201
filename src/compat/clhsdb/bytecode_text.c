#include "compat/clhsdb/bytecode_text.h"

#include "render/bytecode_names.h"
#include "render/names.h"

void write_declaration(struct writer *out, struct member_name member) {
    bool is_method = member.signature[0] == '(';
    if (is_method)
        write_return_type(out, member.signature);
    else
        write_type(out, member.signature);
    write_format(out, " %s", member.name);
    if (is_method)
        write_parameter_types(out, member.signature);
}

void write_pool_string(struct writer *out, const struct pool_entry *entry) {
    if (entry->symbol)
        write_quoted(out, entry->symbol->text, '"');
    if (entry->is_patched)
        write_format(out, "%s(patched with an object)", entry->symbol ? " " : "");
}

static void write_constant(struct writer *out, const struct constant_pool *pool, size_t index) {
    static const char *const TYPES[] = {"int", "float", "long", "double"};
    static const char *const SUFFIXES[] = {"", "F", "L", "D"};
    const struct pool_entry *entry = &pool->entries[index];
    switch (entry->tag) {
    case TAG_STRING:
        write_literal(out, "String ");
        write_pool_string(out, entry);
        break;
    case TAG_CLASS:
        write_format(out, "Class %s", entry->symbol->text);
        if (entry->resolved)
            write_format(out, "@" ADDRESS_FORMAT, entry->resolved->address);
        break;
    case TAG_METHOD_HANDLE:
        write_format(out, "MethodHandle kind=%u ref=%u", entry->first, entry->second);
        break;
    case TAG_METHOD_TYPE:
        write_format(out, "MethodType %s", pool_string(pool, entry->first));
        break;
    case TAG_DYNAMIC:
        write_literal(out, "Dynamic ");
        write_declaration(out, pool_member(pool, index));
        break;
    default:
        write_format(out, "%s ", TYPES[entry->tag - TAG_INTEGER]);
        write_pool_number(out, entry);
        write_literal(out, SUFFIXES[entry->tag - TAG_INTEGER]);
    }
}

static void write_pool_operand(struct writer *out, const struct constant_pool *pool,
                               const struct java_instruction *instruction) {
    size_t index = (size_t)instruction->operand;
    write_format(out, " #%zu", index);
    if (instruction->reference >= 0)
        write_format(out, "(%d)", instruction->reference);
    if (instruction->form == FORM_CONSTANT) {
        write_literal(out, " <");
        write_constant(out, pool, index);
    } else if (instruction->form == FORM_CLASS) {
        write_literal(out, " [Class ");
        write_dotted(out, pool_string(pool, index));
    } else if (instruction->form == FORM_CALL_SITE) {
        struct member_name site = pool_member(pool, index);
        write_format(out, "(%u) [Name and Type %s:", pool->entries[index].second, site.name);
        write_dotted(out, site.signature);
    } else {
        write_literal(out, instruction->form == FORM_FIELD ? " [Field " : " [Method ");
        write_declaration(out, pool_member(pool, index));
    }
    write_literal(out, instruction->form == FORM_CONSTANT ? ">" : "]");
    if (instruction->opcode == OP_MULTIANEWARRAY)
        write_format(out, " %d", instruction->extra);
}

static void write_operands(struct writer *out, const struct constant_pool *pool,
                           const struct java_instruction *instruction) {
    switch (instruction->form) {
    case FORM_NONE:
        break;
    case FORM_NUMBER:
    case FORM_BRANCH:
        write_format(out, " %" PRId64, instruction->operand);
        break;
    case FORM_LOCAL:
        write_format(out, " #%" PRId64, instruction->operand);
        break;
    case FORM_INCREMENT:
        write_format(out, " #%" PRId64 " by %d", instruction->operand, instruction->extra);
        break;
    case FORM_NEW_ARRAY:
        write_literal(out, " ");
        write_element_type(out, instruction->operand);
        break;
    case FORM_SWITCH:
        write_format(out, " default: %" PRId64 ", ", instruction->operand);
        for (size_t i = 0; i < instruction->cases.count; i++)
            write_format(out, "case %d:%" PRId64 ", ", instruction->cases.items[i].key,
                         instruction->cases.items[i].target);
        break;
    default:
        write_pool_operand(out, pool, instruction);
    }
}

void write_java_instruction(struct writer *out, const struct constant_pool *pool,
                            const struct java_instruction *instruction) {
    write_literal(out, MNEMONICS[instruction->opcode]);
    write_operands(out, pool, instruction);
    if (instruction->is_wide)
        write_literal(out, " [wide]");
    if (instruction->rewritten_as && instruction->form != FORM_LOCAL &&
        instruction->form != FORM_SWITCH)
        write_format(out, " [%s%s]", starts_with(instruction->rewritten_as, "nofast") ? "_" : "",
                     instruction->rewritten_as);
    if (instruction->has_breakpoint)
        write_literal(out, " [breakpoint]");
}
