#include "native/libunwind_step.h"

#include <libunwind-ptrace.h>
#include <sys/stat.h>

#include "base/address_map.h"

/* Exported, and used the same way by perf, but missing from the headers. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                                       unw_proc_info_t *info, int need_rules, void *argument);

struct libunwind {
    struct modules *modules;
    unw_addr_space_t space;
    void *ptrace_context;         /* NULL if it cannot be used for this target */
    struct address_map has_rules; /* by pc */
    const struct step *step;
};

/* libunwind-ptrace passes its own context to the accessors, so ours goes beside it. */
static _Thread_local struct libunwind *stepping;

/* libunwind-ptrace opens mapped paths itself, unchecked, so they must be this user's own. */
static bool shares_our_files(const struct target *target) {
    char path[64];
    struct stat theirs, ours;
    (void)snprintf(path, sizeof path, "/proc/%d/root", target->pid);
    if (lstat(path, &theirs) != 0 || theirs.st_uid != geteuid())
        return false;
    return target->is_live && stat(path, &theirs) == 0 && stat("/", &ours) == 0 &&
           theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

/* For cores, containers and deleted files: the search table that the module has in memory. */
static int search_loaded_table(const struct module *module, unw_word_t pc, unw_proc_info_t *info,
                               int need_rules, void *argument) {
    const uint32_t usual_encodings = 0x3b031b01;
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++) {
        uint32_t header[3];
        uint64_t address = module->bias + segment.p_vaddr;
        if (segment.p_type != PT_GNU_EH_FRAME ||
            !reader_read(stepping->step->memory, address, header, sizeof header) ||
            header[0] != usual_encodings)
            continue;
        unw_dyn_info_t table = {
            .start_ip = module->range.begin,
            .end_ip = module->range.end,
            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
            .u.rti = {.segbase = address,
                      .table_len = header[2],
                      .table_data = address + sizeof header},
        };
        return UNW_OBJ(dwarf_search_unwind_table)(stepping->space, pc, &table, info, need_rules,
                                                  argument);
    }
    return -UNW_ENOINFO;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info,
                          int need_rules, void *argument) {
    struct module *module = modules_at(stepping->modules, pc);
    if (!module)
        return -UNW_ENOINFO;
    if (argument && !module->mapping.deleted && module_image(module)->elf &&
        !module_image(module)->bytes &&
        _UPT_find_proc_info(space, pc, info, need_rules, argument) == 0)
        return 0;
    return search_loaded_table(module, pc, info, need_rules, argument);
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument) {
    (void)space, (void)argument;
    return !write && reader_word(stepping->step->memory, address, value) ? 0 : -UNW_EINVAL;
}

/* libunwind numbers the general registers as DWARF does. The pc comes next. */
static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument) {
    (void)space, (void)argument;
    const struct step *step = stepping->step;
    if (write || number < 0 || (unsigned)number > step->arch->register_count)
        return -UNW_EBADREG;
    /* It takes the first pc as exact, so give it one inside the call. */
    *value = (unsigned)number == step->arch->register_count
                 ? step->registers->pc - step->at_return_address
                 : register_get(step->registers, (unsigned)number);
    return 0;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *list, void *argument) {
    (void)space, (void)argument;
    *list = 0;
    return -UNW_ENOINFO;
}

struct libunwind *libunwind_create(struct modules *modules) {
    unw_accessors_t accessors = {.find_proc_info = find_proc_info,
                                 .put_unwind_info = _UPT_put_unwind_info,
                                 .get_dyn_info_list_addr = no_dynamic_info,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    struct libunwind *unwinder =
        modules->target->arch == arch_host() ? calloc(1, sizeof *unwinder) : NULL;
    if (!unwinder)
        return NULL;
    unwinder->modules = modules;
    unwinder->space = unw_create_addr_space(&accessors, 0);
    if (!unwinder->space) {
        free(unwinder);
        return NULL;
    }
    unw_set_caching_policy(unwinder->space, UNW_CACHE_GLOBAL);
    if (shares_our_files(modules->target))
        unwinder->ptrace_context = _UPT_create(modules->target->pid);
    return unwinder;
}

void libunwind_destroy(struct libunwind *unwinder) {
    if (!unwinder)
        return;
    if (unwinder->ptrace_context)
        _UPT_destroy(unwinder->ptrace_context);
    unw_destroy_addr_space(unwinder->space);
    address_map_clear(&unwinder->has_rules);
    free(unwinder);
}

static int ignore_rule(void *token, void *rule, size_t size, unw_word_t begin, unw_word_t end) {
    (void)token, (void)rule, (void)size, (void)begin, (void)end;
    return 0;
}

/*
 * unw_step guesses, and does not say so, where it finds no rules or cannot parse them. Before
 * version 1.7 that is every function that signs its return address.
 */
static bool has_rule(struct libunwind *unwinder, unw_cursor_t cursor, uint64_t pc) {
    static const bool ANSWERS[] = {false, true};
    const bool *answer = address_map_get(&unwinder->has_rules, pc);
    if (!answer) {
        unw_proc_info_t info = {0};
        answer =
            &ANSWERS[find_proc_info(unwinder->space, pc, &info, 0, unwinder->ptrace_context) == 0 &&
                     unw_reg_states_iterate(&cursor, ignore_rule, NULL) == 0];
        address_map_put(&unwinder->has_rules, pc, answer);
    }
    return *answer;
}

static enum step_result take_step(struct libunwind *unwinder, const struct step *step,
                                  struct registers *caller) {
    const struct arch *arch = step->arch;
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, unwinder->space, unwinder->ptrace_context) != 0)
        return STEP_UNREADABLE;
    if (!has_rule(unwinder, cursor, step->registers->pc - step->at_return_address))
        return STEP_NO_RULE;
    int status = unw_step(&cursor);
    if (status <= 0)
        return status == 0 ? STEP_OUTERMOST : STEP_UNREADABLE;

    *caller = (struct registers){0};
    unw_get_reg(&cursor, UNW_REG_IP, &caller->pc);
    uint32_t wanted = arch->callee_saved | 1U << arch->sp;
    for (unsigned number = 0; number < arch->register_count; number++) {
        unw_word_t value;
        if ((wanted >> number & 1) && unw_get_reg(&cursor, (int)number, &value) == 0)
            register_set(caller, number, value);
    }
    return STEP_CALLER;
}

enum step_result libunwind_step(struct libunwind *unwinder, const struct step *step,
                                struct registers *caller) {
    unwinder->step = step;
    stepping = unwinder;
    enum step_result result = take_step(unwinder, step, caller);
    stepping = NULL;
    return result;
}
