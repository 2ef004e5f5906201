/* A method's bytecodes as its class file had them, before the VM rewrote them. */
#pragma once

#include "hotspot/classes/constant_pools.h"

/* The ends of each run of opcodes that have like operands. */
enum opcode {
    OP_BIPUSH = 16,
    OP_SIPUSH,
    OP_LDC,
    OP_LDC_W,
    OP_LDC2_W,
    OP_ILOAD,
    OP_ALOAD = 25,
    OP_ILOAD_0,
    OP_ALOAD_0 = 42,
    OP_IALOAD = 46,
    OP_ISTORE = 54,
    OP_ASTORE = 58,
    OP_ISTORE_0,
    OP_IASTORE = 79,
    OP_IINC = 132,
    OP_IFEQ = 153,
    OP_GOTO = 167,
    OP_JSR,
    OP_RET,
    OP_TABLESWITCH,
    OP_LOOKUPSWITCH,
    OP_IRETURN,
    OP_RETURN = 177,
    OP_GETSTATIC,
    OP_GETFIELD = 180,
    OP_PUTFIELD,
    OP_INVOKEVIRTUAL,
    OP_INVOKEINTERFACE = 185,
    OP_INVOKEDYNAMIC,
    OP_NEW,
    OP_NEWARRAY,
    OP_ANEWARRAY,
    OP_ATHROW = 191,
    OP_CHECKCAST,
    OP_INSTANCEOF,
    OP_WIDE = 196,
    OP_MULTIANEWARRAY,
    OP_IFNULL,
    OP_GOTO_W = 200,
    OP_JSR_W,
    OP_BREAKPOINT,
};

enum operand_form {
    FORM_NONE,
    FORM_NUMBER,
    FORM_LOCAL,
    FORM_INCREMENT,
    FORM_BRANCH,
    FORM_SWITCH,
    FORM_NEW_ARRAY,
    /* The operand of the rest is the index of a suitable entry in the pool. */
    FORM_CONSTANT,
    FORM_CLASS,
    FORM_FIELD,
    FORM_METHOD,
    FORM_CALL_SITE,
};

struct switch_case {
    int32_t key;
    int64_t target;
};

struct java_instruction {
    uint16_t bci;
    uint8_t opcode; /* after `wide`, the one that it widens */
    enum operand_form form;
    bool is_wide, has_breakpoint;
    const char *rewritten_as; /* the VM's own opcode, or NULL */
    int64_t operand;   /* for a branch, and for a switch by default, the bci that it leads to */
    int32_t extra;     /* an increment, or a number of dimensions */
    int32_t reference; /* of an ldc, among the pool's resolved references; else -1 */
    COPY_OF(struct switch_case) cases;
};

struct bytecodes {
    byte_array bytes;
    COPY_OF(struct java_instruction) instructions;
};

/* `pool` is the method's own. */
struct bytecodes bytecodes_read(struct metadata_reader *reader, const struct java_method *method,
                                const struct constant_pool *pool);
