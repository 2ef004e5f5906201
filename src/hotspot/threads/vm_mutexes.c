#include "hotspot/threads/vm_mutexes.h"

#include <ctype.h>

#include "hotspot/layout/layout_part.h"
#include "hotspot/threads/threads.h"
#include "native/symbols.h"

#define MAX_NAME 64
#define MOST_MUTEXES 1024

// clang-format off
#define MUTEX_FIELDS(X) \
    X(table, REQUIRED, "Mutex::_mutex_array") \
    X(count, REQUIRED, "Mutex::_num_mutex") \
    X(name, REQUIRED, "Mutex::_name") \
    X(owner, REQUIRED, "Mutex::_owner")
// clang-format on
LAYOUT_PART(mutex_layout, MUTEX_FIELDS)

static const char *name_at(struct view *view, uint64_t address) {
    char name[MAX_NAME];
    if (!memory_string(&view->memory, address, name, sizeof name) || strlen(name) < 4 ||
        !isalpha((unsigned char)*name))
        return NULL;
    for (const char *letter = name; *letter; letter++)
        if (!isascii(*letter) || !isprint(*letter))
            return NULL;
    return arena_string(view->arena, name);
}

/* The owner's Thread, a pthread mutex of 5 or 6 words, a condition of 6, the name (mutex.hpp). */
const char *vm_mutex_name(struct view *view, uint64_t mutex) {
    const struct mutex_layout *layout = mutex_layout_of(view->layout);
    struct vm_field name =
        layout->missing ? word_at(WORD + view->arch->pthread_mutex_size + 6 * WORD) : layout->name;
    return name_at(view, view_pointer(view, mutex, name));
}

/* It is inline, after a count that later releases have dropped. */
const char *queued_monitor_name(struct view *view, uint64_t monitor) {
    return name_at(view, monitor + 49) ?: name_at(view, monitor + 56);
}

/* 0 unless a thread owns it. */
static uint64_t owner_in(struct view *view, uint64_t mutex, struct vm_field field) {
    uint64_t owner = view_pointer(view, mutex, field);
    uint64_t stack_base = view_pointer(view, owner, view->layout->field.thread_stack_base);
    return stack_base && is_vm_thread(view, owner, stack_base - WORD) ? owner : 0;
}

static bool read_owned(struct view *view, uint64_t address, struct owned_mutex *mutex) {
    const struct mutex_layout *layout = mutex_layout_of(view->layout);
    const typeof(view->layout->field) *field = &view->layout->field;
    mutex->address = address;
    if ((mutex->owner = owner_in(view, address, layout->missing ? word_at(0) : layout->owner)))
        mutex->name = vm_mutex_name(view, address);
    else if (layout->missing && (mutex->owner = owner_in(view, address, word_at(WORD))))
        mutex->name = queued_monitor_name(view, address);
    mutex->os_id = (int)view_pointer(view, view_pointer(view, mutex->owner, field->thread_os),
                                     field->os_thread_id);
    return mutex->owner;
}

struct owned_mutexes owned_vm_mutexes(struct view *view) {
    const struct mutex_layout *layout = mutex_layout_of(view->layout);
    struct module *libjvm = view->jvm->libjvm;
    uint64_t table = 0, count = 0;
    if (!layout->missing) {
        table = view_pointer(view, 0, layout->table);
        count = view_pointer(view, 0, layout->count);
    } else if (libjvm && (table = module_find_symbol(libjvm, "_ZL12_mutex_array"))) {
        count = view_pointer(view, module_find_symbol(libjvm, "_ZL10_num_mutex"),
                             (struct vm_field){.size = sizeof(int32_t)});
    }
    count = MIN(count, MOST_MUTEXES);
    struct owned_mutexes owned = {arena_array(view->arena, count + 1, sizeof *owned.items), 0};
    for (uint64_t i = 0; owned.items && i < count; i++)
        owned.count += read_owned(view, memory_pointer(&view->memory, table + i * WORD),
                                  &owned.items[owned.count]);
    return owned;
}

void keep_common_mutexes(struct owned_mutexes *mutexes, struct owned_mutexes other) {
    size_t kept = 0;
    for (size_t i = 0; i < mutexes->count; i++)
        for (size_t j = 0; j < other.count; j++)
            if (mutexes->items[i].address == other.items[j].address &&
                mutexes->items[i].owner == other.items[j].owner) {
                mutexes->items[kept++] = mutexes->items[i];
                break;
            }
    mutexes->count = kept;
}
