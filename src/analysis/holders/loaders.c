/* Metaspace by the class of each loader. The same pass finds the classes that have the counters. */
#include "analysis/holders/reading.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/classes/loader_metaspace.h"

static const struct {
    const char *name;
    enum jdk_class class;
} JDK_CLASSES[] = {
    {"java/nio/Bits", JDK_BITS},
    {"jdk/internal/misc/VM", JDK_VM},
    {"sun/misc/VM", JDK_VM},
    {"sun/nio/ch/FileChannelImpl$Unmapper", JDK_UNMAPPER},
    {"sun/nio/ch/FileChannelImpl$DefaultUnmapper", JDK_DEFAULT_UNMAPPER},
    {"sun/nio/ch/FileChannelImpl$SyncUnmapper", JDK_SYNC_UNMAPPER},
    {"sun/nio/ch/Util$BufferCache", JDK_BUFFER_CACHE},
    {"jdk/internal/ref/CleanerFactory", JDK_CLEANER_FACTORY},
    {"java/lang/ref/Finalizer", JDK_FINALIZER},
    {"jdk/internal/foreign/SegmentFactories$1", JDK_ARENA_CLEANUP},
    {"jdk/internal/foreign/NativeMemorySegmentImpl$1", JDK_ARENA_CLEANUP},
};

struct loader_tally {
    struct holders *holders;
    struct view *view;
    struct metaspace_shape shape;
    struct address_map by_symbol; /* of the name of the loaders' class */
    uint64_t boot, last;
    uint64_t classes, hidden; /* of the loader that is being read */
    uint64_t damage;
};

static bool note_class(void *context, const struct loaded_class *class) {
    struct loader_tally *tally = context;
    tally->classes += class->kind != CLASS_ARRAY;
    tally->hidden += class->kind == CLASS_HIDDEN;
    if (class->kind != CLASS_ORDINARY)
        return true;
    note_netty_class(tally->holders, class->name, class->address, class->loader_data);
    /* JDK 17's incubator module is the boot loader's too. */
    for (size_t i = 0; class->loader_data == tally->boot && i < COUNT_OF(JDK_CLASSES); i++)
        if (strcmp(class->name, JDK_CLASSES[i].name) == 0)
            tally->holders->classes[JDK_CLASSES[i].class] = class->address;
    return true;
}

static struct holder *holder_of_loader(struct loader_tally *tally, uint64_t loader_data) {
    struct view *view = tally->view;
    uint64_t klass = loader_data_class(view, loader_data);
    uint64_t symbol = klass ? view_pointer(view, klass, view->layout->field.class_name) : 0;
    struct holder *holder = address_map_get(&tally->by_symbol, symbol);
    if (klass && (!symbol || (!holder && !is_class(view, klass))))
        return NULL;
    if (!holder) {
        holder = holder_add(tally->holders, HOLDER_CLASS_LOADERS,
                            klass ? class_java_name(view, klass) : "<bootstrap>");
        tally->holders->out_of_memory |= !address_map_put(&tally->by_symbol, symbol, holder);
    }
    return holder;
}

static void end_loader(void *context, uint64_t loader_data) {
    struct loader_tally *tally = context;
    struct view *view = tally->view;
    struct loader_space space = {0};
    struct holder *holder = holder_of_loader(tally, loader_data);
    if (!holder ||
        (tally->shape.is_known && !loader_space_read(view, &tally->shape, loader_data, &space))) {
        tally->damage = loader_data;
    } else {
        /* Before JDK 15, each anonymous class has loader data of its own. */
        bool is_hidden = loader_data_is_hidden(view, loader_data) ||
                         (tally->classes == 1 && tally->hidden == 1 && !tally->shape.chunks);
        holder->amount.count += !is_hidden;
        holder->amount.bytes += space.committed;
        holder->used += space.used;
        holder->classes += tally->classes;
        holder->is_unknown = !tally->shape.is_known;
        holder->missing = holder->is_unknown ? "this JVM's metaspace has an unknown form" : NULL;
    }
    tally->last = loader_data;
    tally->classes = tally->hidden = 0;
}

bool read_loaders(struct holders *holders, struct view *view, struct error *error) {
    struct loader_tally tally = {holders, view, metaspace_shape_of(view),
                                 .boot = boot_loader_data(view)};
    holders->netties = (typeof(holders->netties)){0};
    bool is_listed =
        loaders_visit(view, (struct loader_visitor){NULL, note_class, end_loader, &tally}, error);
    address_map_clear(&tally.by_symbol);
    /* A loader that is being unloaded may lead into the list of those, which lacks the boot's. */
    return is_listed && ((!tally.damage && tally.last == tally.boot) ||
                         error_set(error, ERROR_BAD_DATA,
                                   "the metaspace of some class loaders cannot be read, so they "
                                   "are left out"));
}
