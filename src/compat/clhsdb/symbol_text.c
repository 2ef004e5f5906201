#include "compat/clhsdb/symbol_text.h"

#include "locate/location.h"

void render_symbol_text(struct writer *out, const void *result) {
    const struct symbol_address *symbol = result;
    if (symbol->address)
        write_line(out, ADDRESS_FORMAT ": %s + 0x%" PRIx64, symbol->address,
                   symbol->module_path ?: "?", symbol->module_offset);
    else
        write_line(out, "Symbol not found");
}
