#include "native/libunwind_step.h"

#include <libunwind-ptrace.h>
#include <sys/stat.h>

#include "base/address_map.h"
#include "native/function_bounds.h"

/* libunwind-ptrace parses all of /proc/PID/maps again at each change of module. */
#define MANY_MAPPINGS 1000

/* Exported, and used the same way by perf, but missing from the headers. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                                       unw_proc_info_t *info, int need_rules, void *argument);

struct libunwind {
    struct modules *modules;
    unw_addr_space_t space;
    void *ptrace_context;     /* NULL if it cannot be used for this target */
    struct address_map rules; /* by pc */
    struct arena arena;
    const struct step *step;
};

/*
 * The accessors' argument must be libunwind-ptrace's context, and a space has no room for another.
 * So ours takes the place of the accessor that resumes a thread, which is never called.
 */
static struct libunwind *owner_of(unw_addr_space_t space) {
    return (struct libunwind *)unw_get_accessors(space)->resume;
}

static void set_owner(unw_addr_space_t space, struct libunwind *unwinder) {
    unw_accessors_t *accessors = unw_get_accessors(space);
    accessors->resume = (typeof(accessors->resume))unwinder;
}

/* libunwind-ptrace opens mapped paths itself, unchecked, so they must be this user's own. */
static bool shares_our_files(const struct target *target) {
    char path[64];
    struct stat theirs, ours;
    (void)snprintf(path, sizeof path, "/proc/%d/root", target->pid);
    if (lstat(path, &theirs) != 0 || theirs.st_uid != geteuid())
        return false;
    return target->can.use_procfs && stat(path, &theirs) == 0 && stat("/", &ours) == 0 &&
           theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

/* For cores, containers and deleted files: the search table that the module has in memory. */
static int search_loaded_table(unw_addr_space_t space, const struct module *module, unw_word_t pc,
                               unw_proc_info_t *info, int need_rules, void *argument) {
    struct rule_index index;
    if (!module_rule_index(module, owner_of(space)->step->memory, &index))
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = module->range.begin,
        .end_ip = module->range.end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = index.address, .table_len = index.count, .table_data = index.entries},
    };
    return UNW_OBJ(dwarf_search_unwind_table)(space, pc, &table, info, need_rules, argument);
}

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info,
                          int need_rules, void *argument) {
    struct module *module = modules_at(owner_of(space)->modules, pc);
    if (!module)
        return -UNW_ENOINFO;
    if (module->owner->target->mappings.count > MANY_MAPPINGS &&
        search_loaded_table(space, module, pc, info, need_rules, argument) == 0)
        return 0;
    if (argument && !module->mapping.deleted && module_image(module)->elf &&
        !module_image(module)->bytes &&
        _UPT_find_proc_info(space, pc, info, need_rules, argument) == 0)
        return 0;
    return search_loaded_table(space, module, pc, info, need_rules, argument);
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument) {
    (void)argument;
    return !write && reader_word(owner_of(space)->step->memory, address, value) ? 0 : -UNW_EINVAL;
}

/* libunwind numbers the general registers as DWARF does. The pc comes next. */
static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument) {
    (void)argument;
    const struct step *step = owner_of(space)->step;
    bool is_pc = (unsigned)number == step->arch->register_count;
    if (write || !(is_pc || register_known(step->registers, (unsigned)number)))
        return -UNW_EBADREG;
    /* It takes the first pc as exact, so give it one inside the call. */
    *value = is_pc ? step->registers->pc - step->at_return_address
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
    set_owner(unwinder->space, unwinder);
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
    address_map_clear(&unwinder->rules);
    arena_clear(&unwinder->arena);
    free(unwinder);
}

struct rule_search {
    uint64_t pc;
    struct arena *arena;
    void *found;
};

static int keep_rule(void *token, void *rule, size_t size, unw_word_t begin, unw_word_t end) {
    struct rule_search *search = token;
    if (range_contains((struct range){begin, end}, search->pc))
        search->found = arena_copy(search->arena, rule, size);
    return 0;
}

/* NULL if there is none. Before version 1.7, libunwind has none for code that signs its address. */
static void *find_rule(struct libunwind *unwinder, unw_cursor_t *cursor, uint64_t pc) {
    void *none = unwinder, *rule = address_map_get(&unwinder->rules, pc);
    if (!rule) {
        struct rule_search search = {pc, &unwinder->arena, NULL};
        bool parsed = unw_reg_states_iterate(cursor, keep_rule, &search) == 0;
        rule = parsed && search.found ? search.found : none;
        address_map_put(&unwinder->rules, pc, rule);
    }
    return rule == none ? NULL : rule;
}

/* Not by unw_step, which guesses without saying so, and takes an x29 of 0 for the end. */
enum step_result libunwind_step(struct libunwind *unwinder, const struct step *step,
                                struct registers *caller) {
    const struct arch *arch = step->arch;
    unw_cursor_t cursor;
    unwinder->step = step;
    if (unw_init_remote(&cursor, unwinder->space, unwinder->ptrace_context) != 0)
        return STEP_NO_RULE;
    void *rule = find_rule(unwinder, &cursor, step->registers->pc - step->at_return_address);
    int status = rule ? unw_apply_reg_state(&cursor, rule) : -UNW_ENOINFO;
    if (status <= 0)
        return status == 0 ? STEP_OUTERMOST : STEP_NO_RULE;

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
