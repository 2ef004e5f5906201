/* The input is text in each of the target's encodings. glibc judges what comes out. */
#include <iconv.h>

#include "base/text.h"
#include "fuzz.h"

/* Through UTF-16, which cannot hold a surrogate or anything above U+10FFFF. */
static bool is_utf8(const char *text, size_t size) {
    static iconv_t converter;
    if (!converter)
        converter = iconv_open("UTF-16LE", "UTF-8");
    size_t room = 2 * size + 1;
    AUTO_FREE char *converted = malloc(room);
    char *in = (char *)text, *out = converted;
    return iconv(converter, &in, &size, &out, &room) == 0;
}

static void check(const char *text, size_t input_size) {
    const char *rest = text;
    for (const char *nul; (nul = strstr(rest, TEXT_NUL)); rest = nul + strlen(TEXT_NUL))
        assert(is_utf8(rest, (size_t)(nul - rest)));
    assert(is_utf8(rest, strlen(rest)));
    assert(strlen(text) <= 3 * input_size && (*text || !input_size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    const char *text = text_from_utf8(&arena, data, size);
    check(text, size);
    assert(!strstr(text, TEXT_NUL));
    check(text_from_modified_utf8(&arena, data, size), size);
    if (!memchr(data, 0, size) && is_utf8((const char *)data, size))
        assert(strlen(text) == size && memcmp(text, data, size) == 0);
    check(text_from_latin1(&arena, data, size), size);
    check(text_from_utf16(&arena, data, size), size);
    arena_clear(&arena);
    return 0;
}
