#include "hotspot/classes/bytecodes.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "hotspot/classes/rewriting.h"

struct decoder {
    struct metadata_reader *reader;
    const struct java_method *method;
    const struct constant_pool *pool;
    uint64_t cache; /* 0 until the class is linked, which rewrites it */
    uint8_t *code;
    struct cursor rest;
};

static enum operand_form form_of(unsigned opcode) {
    switch (opcode) {
    case OP_BIPUSH ... OP_SIPUSH:
        return FORM_NUMBER;
    case OP_LDC ... OP_LDC2_W:
        return FORM_CONSTANT;
    case OP_ILOAD ... OP_ALOAD:
    case OP_ISTORE ... OP_ASTORE:
    case OP_RET:
        return FORM_LOCAL;
    case OP_IINC:
        return FORM_INCREMENT;
    case OP_IFEQ ... OP_JSR:
    case OP_IFNULL ... OP_JSR_W:
        return FORM_BRANCH;
    case OP_TABLESWITCH ... OP_LOOKUPSWITCH:
        return FORM_SWITCH;
    case OP_GETSTATIC ... OP_PUTFIELD:
        return FORM_FIELD;
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        return FORM_METHOD;
    case OP_INVOKEDYNAMIC:
        return FORM_CALL_SITE;
    case OP_NEWARRAY:
        return FORM_NEW_ARRAY;
    case OP_NEW:
    case OP_ANEWARRAY:
    case OP_CHECKCAST ... OP_INSTANCEOF:
    case OP_MULTIANEWARRAY:
        return FORM_CLASS;
    default:
        return FORM_NONE;
    }
}

static size_t position(const struct decoder *decoder) {
    return (size_t)(decoder->rest.next - decoder->code);
}

static uint32_t take_unsigned(struct decoder *decoder, unsigned size) {
    return __builtin_bswap32((uint32_t)cursor_number(&decoder->rest, size)) >> (32 - 8 * size);
}

static int32_t take_signed(struct decoder *decoder, unsigned size) {
    return (int32_t)sign_extend(take_unsigned(decoder, size), 8 * size);
}

static void take_switch(struct decoder *decoder, struct java_instruction *instruction) {
    bool is_table = instruction->opcode == OP_TABLESWITCH;
    cursor_take(&decoder->rest, -position(decoder) % 4);
    instruction->operand = (int64_t)instruction->bci + take_signed(decoder, 4);
    int64_t first = take_signed(decoder, 4);
    int64_t count = is_table ? take_signed(decoder, 4) - first + 1 : first;
    decoder->rest.failed |= (uint64_t)count > decoder->rest.left / 4;
    struct switch_case *cases =
        decoder->rest.failed ? NULL
                             : metadata_allocate(decoder->reader, (size_t)count, sizeof *cases);
    for (int64_t i = 0; cases && i < count; i++) {
        cases[i].key = is_table ? (int32_t)(first + i) : take_signed(decoder, 4);
        cases[i].target = (int64_t)instruction->bci + take_signed(decoder, 4);
    }
    instruction->cases.items = cases;
    instruction->cases.count = cases ? (size_t)count : 0;
}

static bool suits(enum operand_form form, enum pool_tag tag) {
    switch (form) {
    case FORM_CLASS:
        return tag == TAG_CLASS;
    case FORM_FIELD:
        return tag == TAG_FIELD;
    case FORM_METHOD:
        return tag == TAG_METHOD || tag == TAG_INTERFACE_METHOD;
    case FORM_CALL_SITE:
        return tag == TAG_INVOKE_DYNAMIC;
    default:
        return (tag >= TAG_INTEGER && tag <= TAG_STRING) ||
               (tag >= TAG_METHOD_HANDLE && tag <= TAG_DYNAMIC);
    }
}

/* A rewritten operand is in native byte order, and indexes a table of the VM's (rewriter.cpp). */
static void take_pool_index(struct decoder *decoder, struct java_instruction *instruction) {
    enum operand_form form = instruction->form;
    unsigned size = instruction->opcode == OP_LDC ? 1 : 2;
    uint8_t *operand = decoder->code + position(decoder);
    struct view *view = decoder->reader->view;
    uint32_t index;
    if (form == FORM_CONSTANT && instruction->rewritten_as) {
        instruction->reference = (int32_t)cursor_number(&decoder->rest, size);
        index =
            pool_index_of_reference(view, decoder->pool->address, (uint32_t)instruction->reference);
    } else if (form >= FORM_FIELD && decoder->cache) {
        uint64_t cached = cursor_number(&decoder->rest, form == FORM_CALL_SITE ? 4 : size);
        index = pool_index_in_cache(view, decoder->cache, form, (uint32_t)cached);
    } else {
        index = take_unsigned(decoder, size);
        cursor_take(&decoder->rest, form == FORM_CALL_SITE ? 2 : 0);
    }
    decoder->rest.failed |= index >> 8 * size || !suits(form, pool_tag_at(decoder->pool, index));
    if (decoder->rest.failed)
        return;
    memset(operand, 0, (size_t)(decoder->rest.next - operand));
    operand[0] = (uint8_t)(index >> 8);
    operand[size - 1] = (uint8_t)index;
    instruction->operand = index;
    if (instruction->opcode == OP_INVOKEINTERFACE)
        cursor_take(&decoder->rest, 2);
    else if (instruction->opcode == OP_MULTIANEWARRAY)
        instruction->extra = cursor_byte(&decoder->rest);
}

static void take_operands(struct decoder *decoder, struct java_instruction *instruction) {
    unsigned width = instruction->is_wide ? 2 : 1;
    switch (instruction->form) {
    case FORM_NONE:
        return;
    case FORM_NUMBER:
        instruction->operand = take_signed(decoder, instruction->opcode == OP_SIPUSH ? 2 : 1);
        return;
    case FORM_LOCAL:
    case FORM_NEW_ARRAY:
    case FORM_INCREMENT:
        instruction->operand = take_unsigned(decoder, width);
        instruction->extra = instruction->form == FORM_INCREMENT ? take_signed(decoder, width) : 0;
        return;
    case FORM_BRANCH:
        instruction->operand = (int64_t)instruction->bci +
                               take_signed(decoder, instruction->opcode >= OP_GOTO_W ? 4 : 2);
        return;
    case FORM_SWITCH:
        take_switch(decoder, instruction);
        return;
    default:
        take_pool_index(decoder, instruction);
    }
}

static struct java_instruction take_instruction(struct decoder *decoder) {
    struct view *view = decoder->reader->view;
    struct java_instruction instruction = {.bci = (uint16_t)position(decoder), .reference = -1};
    unsigned opcode = cursor_byte(&decoder->rest);
    instruction.has_breakpoint = opcode == OP_BREAKPOINT;
    if (instruction.has_breakpoint)
        opcode = opcode_under_breakpoint(view, decoder->method, instruction.bci);
    if (opcode > OP_BREAKPOINT)
        opcode = opcode_before_rewriting(view, (uint8_t)opcode, &instruction.rewritten_as);
    decoder->code[instruction.bci] = (uint8_t)opcode;
    instruction.is_wide = opcode == OP_WIDE;
    instruction.opcode = instruction.is_wide ? cursor_byte(&decoder->rest) : (uint8_t)opcode;
    instruction.form = form_of(instruction.opcode);
    decoder->rest.failed |=
        opcode >= OP_BREAKPOINT || (instruction.is_wide && instruction.form != FORM_LOCAL &&
                                    instruction.form != FORM_INCREMENT);
    take_operands(decoder, &instruction);
    return instruction;
}

struct bytecodes bytecodes_read(struct metadata_reader *reader, const struct java_method *method,
                                const struct constant_pool *pool) {
    size_t size = range_size(method->bytecodes), count = 0;
    struct decoder decoder = {reader, method, pool, .cache = pool_cache(reader, pool->address),
                              .code = metadata_copy(reader, method->bytecodes.begin, size, 1)};
    AUTO_FREE struct java_instruction *found = malloc((size + 1) * sizeof *found);
    reader->failed = reader->failed || (!found && !error_no_memory(reader->error));
    if (reader->failed || !found)
        return (struct bytecodes){0};
    for (decoder.rest = cursor_over(decoder.code, size); decoder.rest.left && !decoder.rest.failed;)
        found[count++] = take_instruction(&decoder);
    if (decoder.rest.failed && !reader->failed)
        reader->failed = !error_set(reader->error, ERROR_BAD_DATA,
                                    "the bytecode of %s makes no sense at bci %u%s", method->name,
                                    found[count - 1].bci,
                                    decoder.cache ? "" : "; the JVM may be linking its class");
    struct java_instruction *kept = metadata_allocate(reader, count, sizeof *kept);
    if (!kept)
        return (struct bytecodes){0};
    return (struct bytecodes){{decoder.code, size},
                              {memcpy(kept, found, count * sizeof *kept), count}};
}
