#include "formats/hs_err/records.h"

#include <ctype.h>

#include "base/text.h"
#include "formats/hs_err/lines.h"

const char *copy_between(struct arena *arena, const char *begin, const char *end) {
    end = end ?: begin + strlen(begin);
    while (end > begin && isspace((unsigned char)end[-1]))
        end--;
    return text_from_utf8(arena, begin, (size_t)MAX(end - begin, 0));
}

/* `[libjvm.so+0x1234]  name(int)+0x56  (file.cpp:78)`, or a bare address. */
static bool read_native_frame(const char *at, struct arena *arena, struct hs_err_frame *frame) {
    if (starts_with(at, "0x"))
        return take_number(&at, 16, &frame->pc);
    const char *library = at + 1, *plus = strstr(at, "+0x");
    if (*at != '[' || !plus)
        return false;
    at = plus + 1;
    if (!take_number(&at, 16, &frame->library_offset) || !skip_text(&at, "]"))
        return false;
    frame->library = copy_between(arena, library, plus);
    if ((plus = find_last(at, "+0x"))) {
        frame->name = copy_between(arena, after_blanks(at), plus);
        frame->name_offset = number_after(plus, "+", 16);
    }
    return true;
}

/* `pkg.Class.name(I)V`, after which it leaves `at`. */
static bool take_method(const char **at, struct arena *arena, struct hs_err_frame *frame) {
    const char *close = strchr(*at, ')');
    const char *open = close ? memrchr(*at, '(', (size_t)(close - *at)) : NULL;
    if (!open || !memchr(*at, '.', (size_t)(open - *at)) || !close[1] ||
        !strchr("VZBCSIJFDL[", close[1]))
        return false;
    const char *end = close + strcspn(close, "+ ");
    frame->name = copy_between(arena, *at, open);
    frame->signature = copy_between(arena, open, end);
    *at = end;
    return true;
}

/* `87% c2 pkg.Class.name(I)V (8 bytes) @ 0x1234 [...]`; a native wrapper has no compiler. */
static bool read_compiled_frame(const char *at, struct arena *arena, struct hs_err_frame *frame) {
    static const char *const COMPILERS[] = {"C1", "C2", "JVMCI"};
    uint64_t id = 0;
    take_number(&at, 10, &id);
    frame->compile_id = (int)id;
    frame->is_osr = skip_text(&at, "%");
    at = after_blanks(at);
    for (size_t i = 0; i < COUNT_OF(COMPILERS); i++) {
        size_t length = strlen(COMPILERS[i]);
        if (strncasecmp(at, COMPILERS[i], length) == 0 && at[length] == ' ') {
            frame->compiler = COMPILERS[i];
            at = after_blanks(at + length);
        }
    }
    frame->pc = number_after(at, " @ ", 16);
    return take_method(&at, arena, frame);
}

bool read_frame_line(const char *line, struct arena *arena, struct hs_err_frame *frame) {
    *frame = (struct hs_err_frame){.type = *line, .bci = -1};
    if (!*line || line[1] != ' ')
        return false;
    const char *at = after_blanks(line + 1);
    switch (*line) {
    case 'C':
    case 'V':
        return read_native_frame(at, arena, frame);
    case 'J':
    case 'A':
        return read_compiled_frame(at, arena, frame);
    case 'j':
        if (!take_method(&at, arena, frame))
            return false;
        frame->bci = *at == '+' ? (int)number_after(at, "+", 10) : -1;
        return true;
    case 'v':
        if (!skip_text(&at, "~") && !starts_with(at, "blob "))
            return false;
        frame->name = copy_between(arena, at, strstr(at, " 0x"));
        frame->pc = number_after(strstr(at, " 0x") ?: "", " ", 16);
        return true;
    default:
        return false;
    }
}

/* `JavaThread "main" [_thread_in_vm, id=7, stack(0x1,0x2)]` or `VMThread [stack: 0x1,0x2] [id=7]`
 */
bool read_thread_line(const char *line, struct arena *arena, struct hs_err_thread *thread) {
    *thread = (struct hs_err_thread){0};
    skip_text(&line, "=>");
    if (!starts_with(line, "0x") || !take_number(&line, 16, &thread->address))
        return false;
    skip_text(&line, "):");
    line = after_blanks(line);
    if (skip_text(&line, "(exited)"))
        line = after_blanks(line);
    const char *open = strchr(line, '"'), *close = strrchr(line, '"');
    const char *details = close ?: line, *state = strstr(details, "_thread_");
    if (!strstr(details, "id="))
        return false;
    thread->type = copy_between(arena, line, line + strcspn(line, " "));
    if (close > open)
        thread->name = text_from_utf8(arena, open + 1, (size_t)(close - open - 1));
    if (state)
        thread->state = copy_between(arena, state, state + strcspn(state, ",]"));
    thread->id = (int)number_after(details, "id=", 10);
    const char *stack = text_after(details, "stack(") ?: text_after(details, "stack: ");
    if (stack && take_number(&stack, 16, &thread->stack.begin))
        thread->stack.end = number_after(stack, ",", 16);
    return true;
}

static const char *after_word(const char *at) {
    return after_blanks(at + strcspn(at, " \t"));
}

bool read_mapping_line(const char *line, struct arena *arena, struct hs_err_mapping *mapping) {
    *mapping = (struct hs_err_mapping){0};
    if (!take_number(&line, 16, &mapping->range.begin) || !skip_text(&line, "-") ||
        !take_number(&line, 16, &mapping->range.end) || !skip_text(&line, " ") ||
        strspn(line, "rwxps-") != 4 || !range_size(mapping->range))
        return false;
    mapping->readable = line[0] == 'r';
    mapping->writable = line[1] == 'w';
    mapping->executable = line[2] == 'x';
    line = after_word(line);
    const char *inode = after_word(after_word(line)), *path = after_word(inode);
    if (!take_number(&line, 16, &mapping->file_offset) || !take_number(&inode, 10, &mapping->inode))
        return false;
    mapping->deleted = ends_with(path, " (deleted)");
    if (*path)
        mapping->path = copy_between(arena, path, mapping->deleted ? strrchr(path, ' ') : NULL);
    return true;
}

/* `RAX=0x1234: name+0x8 in /lib/libc.so.6 at 0x1000`, or `<offset 0x234>` for the name. */
bool read_symbol_line(const char *line, struct arena *arena, struct hs_err_symbol *symbol) {
    *symbol = (struct hs_err_symbol){0};
    const char *at = strstr(line, "0x"), *in = strstr(line, " in /");
    const char *base = in ? find_last(in, " at 0x") : NULL;
    if (!base || !at || !take_number(&at, 16, &symbol->address) || !skip_text(&at, ": ") || at > in)
        return false;
    symbol->path = copy_between(arena, in + strlen(" in "), base);
    symbol->library_base = number_after(base, " at ", 16);
    const char *plus = memrchr(at, '+', (size_t)(in - at));
    if (plus) {
        symbol->name = copy_between(arena, at, plus);
        symbol->name_offset = number_after(plus, "+", 16);
    }
    return true;
}

/* `bool UseG1GC = true {product} {ergonomic}` */
bool read_flag_line(const char *line, struct arena *arena, struct hs_err_flag *flag) {
    const char *name = after_word(line), *value = after_word(name);
    const char *origin = strrchr(value, '{');
    const char *kinds = origin ? memrchr(value, '{', (size_t)(origin - value)) : NULL;
    if (*value != '=' || !kinds || !ends_with(origin, "}"))
        return false;
    *flag = (struct hs_err_flag){copy_between(arena, line, name), copy_between(arena, name, value),
                                 copy_between(arena, after_blanks(value + 1), kinds),
                                 copy_between(arena, origin + 1, strrchr(origin, '}'))};
    return true;
}

/* `0x1000:   48 89 ef`, in units of any size. It keeps the first run of readable ones. */
void read_dump_line(const char *line, struct hs_err_dump *dump) {
    uint64_t address, value;
    skip_text(&line, "=>");
    if (!starts_with(line, "0x") || !take_number(&line, 16, &address) || !skip_text(&line, ":"))
        return;
    for (line = after_blanks(line); *line; line = after_word(line)) {
        const char *end = line;
        size_t digits = strcspn(line, " \t"), size = digits / 2;
        bool is_readable = take_number(&end, 16, &value) && end == line + digits;
        if (digits % 2 || size > sizeof value || (!is_readable && *line != '?'))
            return;
        if (!dump->size)
            dump->address = address;
        if (is_readable && address == dump->address + dump->size &&
            dump->size + size <= sizeof dump->bytes) {
            memcpy(dump->bytes + dump->size, &value, size);
            dump->size += size;
        }
        address += size;
    }
}

/* AArch64's are numbered, although its table has other names for the last two. */
static void set_named(const struct arch *arch, const char *name, size_t length, uint64_t value,
                      struct registers *registers) {
    const char *digits = name + 1;
    uint64_t number;
    for (const struct register_name *each = arch->register_names; each->name; each++)
        if (each->group == REGISTER_GENERAL && strlen(each->name) == length &&
            strncasecmp(each->name, name, length) == 0) {
            register_set(registers, each->number, value);
            return;
        }
    if (*name == 'R' && take_number(&digits, 10, &number) && number < arch->register_count)
        register_set(registers, (unsigned)number, value);
}

/* `RAX=0x1, R8 =0x2` */
void read_register_line(const char *line, const struct arch *arch, struct registers *registers) {
    for (;;) {
        size_t length = strcspn(line, " =");
        const char *at = after_blanks(line + length);
        uint64_t value;
        if (!skip_text(&at, "=0x") || !take_number(&at, 16, &value))
            return;
        set_named(arch, line, length, value, registers);
        skip_text(&at, ",");
        line = after_blanks(at);
    }
}
