#include "inspect/vm_types.h"

#include "hotspot/code_cache.h"
#include "hotspot/methods.h"
#include "hotspot/monitors.h"
#include "hotspot/objects.h"
#include "native/symbols.h"
#include "vm/heap_layout.h"
#include "vm/structure_layout.h"

struct sign {
    const char *key, *type;
};

/* NULL unless this JVM describes the type. */
static const char *exported(const struct jvm *jvm, const char *name) {
    const struct vm_type_entry *type = vmstructs_type(&jvm->layout.tables, name);
    return type ? type->name : NULL;
}

static const char *type_by_name(const struct jvm *jvm, const struct sign *signs, const char *name) {
    for (; name && signs->key; signs++)
        if (strstr(name, signs->key))
            return exported(jvm, signs->type);
    return NULL;
}

static const char *type_by_vtable(struct jvm *jvm, uint64_t address) {
    static const char PREFIX[] = "vtable for ";
    uint64_t vtable = memory_pointer(&jvm->memory, address);
    struct symbol symbol;
    return module_symbol_at(jvm->libjvm, vtable, &symbol) && vtable == symbol.address + 2 * WORD &&
                   starts_with(symbol.name, PREFIX)
               ? exported(jvm, symbol.name + strlen(PREFIX))
               : NULL;
}

static const char *blob_type(struct jvm *jvm, const struct blob *blob) {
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
        return exported(jvm, "nmethod");
    if (blob->kind == BLOB_UPCALL)
        return exported(jvm, "UpcallStub") ?: exported(jvm, "CodeBlob");
    int64_t kind = (int64_t)jvm_pointer(jvm, blob->info.whole.begin, jvm->layout.field.blob_kind);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (layout_constant(&jvm->layout, KINDS[i].key, -1) == kind)
            return exported(jvm, KINDS[i].type);
    return type_by_name(jvm, NAMES, blob->info.name)
               ?: exported(jvm, blob->info.frame_bytes ? "RuntimeStub" : "CodeBlob");
}

static const char *class_type(struct jvm *jvm, uint64_t klass) {
    if (class_is_array(jvm, klass))
        return class_is_primitive_array(jvm, klass) ? "TypeArrayKlass" : "ObjArrayKlass";
    if (class_is_named(jvm, klass, "java/lang/Class"))
        return "InstanceMirrorKlass";
    if (class_is_named(jvm, klass, "jdk/internal/vm/StackChunk"))
        return "InstanceStackChunkKlass";
    if (jvm_pointer(jvm, klass, structure_layout_of(&jvm->layout)->reference_type))
        return "InstanceRefKlass";
    return class_ancestor_named(jvm, klass, "java/lang/ClassLoader") ? "InstanceClassLoaderKlass"
                                                                     : "InstanceKlass";
}

static bool is_pool(struct jvm *jvm, uint64_t address) {
    uint64_t holder = jvm_pointer(jvm, address, jvm->layout.field.pool_holder);
    return is_class(jvm, holder) &&
           jvm_pointer(jvm, holder, jvm->layout.field.class_pool) == address;
}

static bool is_constant_method(struct jvm *jvm, uint64_t address) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t pool = jvm_pointer(jvm, address, field->constant_method_pool);
    if (!is_pool(jvm, pool))
        return false;
    struct class_members methods =
        class_members(jvm, jvm_pointer(jvm, pool, field->pool_holder), field->class_methods);
    for (uint64_t i = 0; i < methods.count; i++)
        if (jvm_pointer(jvm, class_member(jvm, methods, i), field->method_constant_part) == address)
            return true;
    return false;
}

/* Each is judged by a pointer that leads back to it. Archived ones have copies of their vtables. */
static const char *metadata_type(struct jvm *jvm, uint64_t address) {
    const struct structure_layout *link = structure_layout_of(&jvm->layout);
    if (method_at(jvm, address))
        return "Method";
    if (is_class(jvm, address))
        return class_type(jvm, address);
    if (is_pool(jvm, address))
        return "ConstantPool";
    if (is_constant_method(jvm, address))
        return "ConstMethod";
    uint64_t method = jvm_pointer(jvm, address, link->profile_method);
    if (jvm_pointer(jvm, method, link->method_profile) == address && method_at(jvm, method))
        return "MethodData";
    uint64_t pool = jvm_pointer(jvm, address, link->cache_pool);
    if (jvm_pointer(jvm, pool, link->pool_cache) == address && is_pool(jvm, pool))
        return "ConstantPoolCache";
    uint64_t klass = jvm_pointer(jvm, address, jvm->layout.field.loader_data_classes);
    return jvm_pointer(jvm, klass, jvm->layout.field.class_loader_data) == address &&
                   is_class(jvm, klass)
               ? "ClassLoaderData"
               : "";
}

static bool is_monitor(struct jvm *jvm, uint64_t address) {
    uint64_t object = monitor_object(jvm, address);
    return object && awaited_monitor_of(jvm, object, WAITS_TO_ENTER).monitor == address;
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
    struct jvm *jvm = inspection->jvm;
    /* An application may give its own threads these names too. */
    bool is_plain =
        memory_pointer(&jvm->memory, thread->address) == inspection->classifier.java_thread_vtable;
    return (is_plain ? NULL : type_by_name(jvm, NAMES, thread->name))
               ?: exported(jvm, "JavaThread");
}

static const char *thread_type(const struct inspection *inspection, struct thread_records *threads,
                               uint64_t address) {
    struct jvm *jvm = inspection->jvm;
    const struct java_thread *java = java_thread_before(threads, address);
    if (java && java->address == address)
        return java_thread_type(inspection, java);
    for (size_t i = 0; i < threads->other_stacks.count; i++)
        if (is_vm_thread(jvm, address, threads->other_stacks.items[i]))
            return exported(jvm, "NonJavaThread") ?: exported(jvm, "Thread");
    return is_os_thread(threads, jvm, address) ? exported(jvm, "OSThread") : NULL;
}

const char *vm_type_at(const struct inspection *inspection, struct thread_records *threads,
                       uint64_t address) {
    struct jvm *jvm = inspection->jvm;
    if (!jvm->libjvm || !address || address % WORD)
        return NULL;
    if (code_cache_contains(jvm, address)) {
        const struct blob *blob = blob_at(jvm, address);
        return blob && blob->info.whole.begin == address
                   ? type_by_vtable(jvm, address) ?: blob_type(jvm, blob)
                   : NULL;
    }
    const char *type = type_by_vtable(jvm, address);
    if (!type && is_monitor(jvm, address))
        type = exported(jvm, "ObjectMonitor");
    if (!type && address == jvm_pointer(jvm, 0, jvm->layout.field.heap))
        type = exported(jvm, heap_type_name(&jvm->layout, &jvm->memory));
    return type ?: exported(jvm, metadata_type(jvm, address)) ?: thread_type(inspection, threads, address);
}
