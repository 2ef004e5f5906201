/* The plug-in without which a real jhsdb cannot disassemble. It only spells instructions. */
#include <capstone/capstone.h>

#define MOST_BYTES 4096 /* of one blob, since jhsdb takes minutes over a whole code cache */

typedef void *event_function(void *stream, const char *event, uintptr_t pc);
typedef int print_function(void *stream, const char *format, ...);

void *decode_instructions_virtual(uintptr_t begin, uintptr_t end, const uint8_t *bytes, size_t size,
                                  event_function *announce, void *events, print_function *print,
                                  void *text);

void *decode_instructions_virtual(uintptr_t begin, uintptr_t end, const uint8_t *bytes, size_t size,
                                  event_function *announce, void *events, print_function *print,
                                  void *text) {
    end = end - begin > MOST_BYTES ? begin + MOST_BYTES : end;
    csh handle;
#ifdef __x86_64__
    cs_open(CS_ARCH_X86, CS_MODE_64, &handle);
    cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
#elif CS_API_MAJOR >= 6
    cs_open(CS_ARCH_AARCH64, CS_MODE_ARM, &handle);
#else
    cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle);
#endif
    cs_option(handle, CS_OPT_SKIPDATA, CS_OPT_ON);
    cs_insn *found = cs_malloc(handle);
    for (uint64_t pc = begin; pc < end && cs_disasm_iter(handle, &bytes, &size, &pc, found);) {
        announce(events, "insn", found->address);
        print(text, "%s %s", found->mnemonic, found->op_str);
        announce(events, "/insn", pc);
    }
    cs_free(found, 1);
    cs_close(&handle);
    return NULL;
}
