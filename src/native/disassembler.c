#include "native/disassembler.h"

#include <capstone/capstone.h>
#include <dlfcn.h>

#define CAPSTONE_FUNCTIONS(X)                                                                      \
    X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)
#define DECLARE_FUNCTION(name) typeof(name) *(name);

struct disassembler {
    CAPSTONE_FUNCTIONS(DECLARE_FUNCTION)
    csh handle;
    cs_insn *instruction;
};

#define BIND_FUNCTION(name) bound = bound && (disassembler->name = dlsym(library, #name));

/*
 * Relocating capstone's tables takes milliseconds, which every run would pay if it were linked.
 * It stays loaded for the next use. Its structures differ between major versions.
 */
static bool bind_capstone(struct disassembler *disassembler, struct error *error) {
    char name[32];
    (void)snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    bool bound = library != NULL;
    CAPSTONE_FUNCTIONS(BIND_FUNCTION)
    if (!bound)
        error_set(error, ERROR_UNSUPPORTED, "disassembly needs capstone %d: %s", CS_API_MAJOR,
                  dlerror());
    return bound;
}

static bool open_capstone(struct disassembler *self, const struct arch *arch, struct error *error) {
    unsigned syntax = arch->capstone.syntax;
    if (self->cs_open((cs_arch)arch->capstone.arch, (cs_mode)arch->capstone.mode, &self->handle) !=
            CS_ERR_OK ||
        (syntax && self->cs_option(self->handle, CS_OPT_SYNTAX, syntax) != CS_ERR_OK))
        return error_set(error, ERROR_UNSUPPORTED, "this capstone was built without %s",
                         arch->name);
    self->instruction = self->cs_malloc(self->handle);
    return self->instruction || error_no_memory(error);
}

struct disassembler *disassembler_create(const struct arch *arch, struct error *error) {
    struct disassembler *disassembler = calloc(1, sizeof *disassembler);
    if (!disassembler)
        error_no_memory(error);
    else if (!bind_capstone(disassembler, error) || !open_capstone(disassembler, arch, error))
        disassembler_destroy(&disassembler);
    return disassembler;
}

void disassembler_destroy(struct disassembler **disassembler) {
    struct disassembler *self = *disassembler;
    if (self && self->instruction)
        self->cs_free(self->instruction, 1);
    if (self && self->handle)
        self->cs_close(&self->handle);
    free(self);
    *disassembler = NULL;
}

struct spelling disassembler_spell(struct disassembler *disassembler, const uint8_t *bytes,
                                   size_t size, uint64_t pc) {
    cs_insn *instruction = disassembler->instruction;
    if (!disassembler->cs_disasm_iter(disassembler->handle, &bytes, &size, &pc, instruction))
        return (struct spelling){0};
    return (struct spelling){instruction->size, instruction->mnemonic, instruction->op_str};
}
