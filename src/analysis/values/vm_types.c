#include "analysis/values/vm_types.h"

#include "hotspot/classes/methods.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/layout/heap_layout.h"
#include "hotspot/layout/structure_layout.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"
#include "native/symbols.h"

struct sign {
    const char *key, *type;
};

/* NULL unless this JVM describes the type. */
static const char *exported(const struct view *view, const char *name) {
    const struct vm_type_entry *type = vmstructs_type(&view->layout->tables, name);
    return type ? type->name : NULL;
}

static const char *type_by_name(const struct view *view, const struct sign *signs,
                                const char *name) {
    for (; name && signs->key; signs++)
        if (strstr(name, signs->key))
            return exported(view, signs->type);
    return NULL;
}

static const char *type_by_vtable(struct view *view, uint64_t address) {
    static const char PREFIX[] = "vtable for ";
    uint64_t vtable = memory_pointer(&view->memory, address);
    struct symbol symbol;
    return module_symbol_at(view->jvm->libjvm, vtable, &symbol) &&
                   vtable == symbol.address + 2 * WORD && starts_with(symbol.name, PREFIX)
               ? exported(view, symbol.name + strlen(PREFIX))
               : NULL;
}

static const char *blob_type(struct view *view, const struct blob *blob) {
    static const struct sign KINDS[] = {
        {"CodeBlobKind::Buffer", "BufferBlob"},
        {"CodeBlobKind::RuntimeStub", "RuntimeStub"},
        {"CodeBlobKind::Deoptimization", "DeoptimizationBlob"},
        {"CodeBlobKind::Safepoint", "SafepointBlob"},
        {"CodeBlobKind::Exception", "ExceptionBlob"},
        {"CodeBlobKind::UncommonTrap", "UncommonTrapBlob"},
    };
    static const struct sign NAMES[] = {
        {"I2C/C2I adapters", "AdapterBlob"},
        {"MethodHandles adapters", "MethodHandlesAdapterBlob"},
        {"vtable chunks", "VtableBlob"},
        {"DeoptimizationBlob", "DeoptimizationBlob"},
        {"SafepointBlob", "SafepointBlob"},
        {"ExceptionBlob", "ExceptionBlob"},
        {"UncommonTrapBlob", "UncommonTrapBlob"},
        {"Interpreter", "BufferBlob"},
        {"StubRoutines", "BufferBlob"},
        {"InlineCacheBuffer", "BufferBlob"},
        {0},
    };
    if (blob->info.nmethod)
        return exported(view, "nmethod");
    if (blob->kind == BLOB_UPCALL)
        return exported(view, "UpcallStub") ?: exported(view, "CodeBlob");
    int64_t kind =
        (int64_t)view_pointer(view, blob->info.whole.begin, view->layout->field.blob_kind);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (layout_constant(view->layout, KINDS[i].key, -1) == kind)
            return exported(view, KINDS[i].type);
    return type_by_name(view, NAMES, blob->info.name)
               ?: exported(view, blob->info.frame_bytes ? "RuntimeStub" : "CodeBlob");
}

static const char *class_type(struct view *view, uint64_t klass) {
    if (class_is_array(view, klass))
        return class_is_primitive_array(view, klass) ? "TypeArrayKlass" : "ObjArrayKlass";
    if (class_is_named(view, klass, "java/lang/Class"))
        return "InstanceMirrorKlass";
    if (class_is_named(view, klass, "jdk/internal/vm/StackChunk"))
        return "InstanceStackChunkKlass";
    if (view_pointer(view, klass, structure_layout_of(view->layout)->reference_type))
        return "InstanceRefKlass";
    return class_ancestor_named(view, klass, "java/lang/ClassLoader") ? "InstanceClassLoaderKlass"
                                                                      : "InstanceKlass";
}

static bool is_pool(struct view *view, uint64_t address) {
    uint64_t holder = view_pointer(view, address, view->layout->field.pool_holder);
    return is_class(view, holder) &&
           view_pointer(view, holder, view->layout->field.class_pool) == address;
}

static bool is_constant_method(struct view *view, uint64_t address) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t pool = view_pointer(view, address, field->constant_method_pool);
    if (!is_pool(view, pool))
        return false;
    struct class_members methods =
        class_members(view, view_pointer(view, pool, field->pool_holder), field->class_methods);
    for (uint64_t i = 0; i < methods.count; i++)
        if (view_pointer(view, class_member(view, methods, i), field->method_constant_part) ==
            address)
            return true;
    return false;
}

/* Each is judged by a pointer that leads back to it. Archived ones have copies of their vtables. */
static const char *metadata_type(struct view *view, uint64_t address) {
    const struct structure_layout *link = structure_layout_of(view->layout);
    if (method_at(view, address))
        return "Method";
    if (is_class(view, address))
        return class_type(view, address);
    if (is_pool(view, address))
        return "ConstantPool";
    if (is_constant_method(view, address))
        return "ConstMethod";
    uint64_t method = view_pointer(view, address, link->profile_method);
    if (view_pointer(view, method, link->method_profile) == address && method_at(view, method))
        return "MethodData";
    uint64_t pool = view_pointer(view, address, link->cache_pool);
    if (view_pointer(view, pool, link->pool_cache) == address && is_pool(view, pool))
        return "ConstantPoolCache";
    uint64_t klass = view_pointer(view, address, view->layout->field.loader_data_classes);
    return view_pointer(view, klass, view->layout->field.class_loader_data) == address &&
                   is_class(view, klass)
               ? "ClassLoaderData"
               : "";
}

static bool is_monitor(struct view *view, uint64_t address) {
    uint64_t object = monitor_object(view, address);
    return object && awaited_monitor_of(view, object, WAITS_TO_ENTER).monitor == address;
}

static const char *java_thread_type(const struct inspection *inspection,
                                    const struct java_thread *thread) {
    static const struct sign NAMES[] = {
        {" CompilerThread", "CompilerThread"},
        {"Service Thread", "ServiceThread"},
        {"Sweeper thread", "CodeCacheSweeperThread"},
        {"Monitor Deflation Thread", "MonitorDeflationThread"},
        {"Notification Thread", "NotificationThread"},
        {"Attach Listener", "AttachListenerThread"},
        {"StringDedupThread", "StringDedupThread"},
        {0},
    };
    struct view *view = inspection->view;
    /* An application may give its own threads these names too. */
    bool is_plain =
        memory_pointer(&view->memory, thread->address) == inspection->classifier.java_thread_vtable;
    return (is_plain ? NULL : type_by_name(view, NAMES, thread->name))
               ?: exported(view, "JavaThread");
}

static const char *thread_type(const struct inspection *inspection, struct thread_records *threads,
                               uint64_t address) {
    struct view *view = inspection->view;
    const struct java_thread *java = java_thread_before(threads, address);
    if (java && java->address == address)
        return java_thread_type(inspection, java);
    for (size_t i = 0; i < threads->other_stacks.count; i++)
        if (is_vm_thread(view, address, threads->other_stacks.items[i]))
            return exported(view, "NonJavaThread") ?: exported(view, "Thread");
    return is_os_thread(threads, view, address) ? exported(view, "OSThread") : NULL;
}

const char *vm_type_at(const struct inspection *inspection, struct thread_records *threads,
                       uint64_t address) {
    struct view *view = inspection->view;
    if (!view->jvm->libjvm || !address || address % WORD)
        return NULL;
    if (code_cache_contains(view, address)) {
        const struct blob *blob = blob_at(view, address);
        return blob && blob->info.whole.begin == address
                   ? type_by_vtable(view, address) ?: blob_type(view, blob)
                   : NULL;
    }
    const char *type = type_by_vtable(view, address);
    if (!type && is_monitor(view, address))
        type = exported(view, "ObjectMonitor");
    if (!type && address == view_pointer(view, 0, view->layout->field.heap))
        type = exported(view, heap_type_name(view->layout, &view->memory));
    return type ?: exported(view, metadata_type(view, address)) ?: thread_type(inspection, threads, address);
}
