/* Where the VM keeps what it has read from class files. */
#pragma once

#include "hotspot/layout/layout_part.h"

#define IS_OVERPASS                                                                                \
    0x40 /* the one flag of a ConstMethod that is not exported (constMethodFlags.hpp) */

// clang-format off
#define METHOD_FIELDS(X) \
    X(stack_map, REQUIRED, "ConstMethod::_stackmap_data") \
    X(max_stack, REQUIRED, "ConstMethod::_max_stack") \
    X(max_locals, REQUIRED, "ConstMethod::_max_locals") \
    X(argument_slots, REQUIRED, "ConstMethod::_size_of_parameters")

#define LOADER_FIELDS(X) \
    X(first, REQUIRED, "ClassLoaderDataGraph::_head") \
    X(next, REQUIRED, "ClassLoaderData::_next")

#define POOL_FIELDS(X) \
    X(tags, REQUIRED, "ConstantPool::_tags") \
    X(cache, REQUIRED, "ConstantPool::_cache") \
    X(bootstraps, REQUIRED, "ConstantPool::_bsm_entries", "ConstantPool::_operands") \
    X(bootstrap_offsets, OPTIONAL, "BSMAttributeEntries::_offsets") \
    X(bootstrap_data, OPTIONAL, "BSMAttributeEntries::_bootstrap_methods") \
    X(resolved_classes, OPTIONAL, "ConstantPool::_resolved_klasses") \
    X(own_references, OPTIONAL, "ConstantPool::_reference_map") \
    X(generic_index, OPTIONAL, "ConstantPool::_generic_signature_index") \
    X(major_version, OPTIONAL, "ConstantPool::_major_version") \
    X(minor_version, OPTIONAL, "ConstantPool::_minor_version")

/* JDK 21 and 22 moved the entries of a pool's cache to an array for each kind. */
#define CACHE_FIELDS(X) \
    X(size, REQUIRED, "ConstantPoolCache") \
    X(pool, REQUIRED, "ConstantPoolCache::_constant_pool") \
    X(references, OPTIONAL, "ConstantPoolCache::_reference_map") \
    X(length, OPTIONAL, "ConstantPoolCache::_length") \
    X(fields, OPTIONAL, "ConstantPoolCache::_resolved_field_entries") \
    X(field_size, REQUIRED, "ResolvedFieldEntry", "ConstantPoolCacheEntry") \
    X(field_index, REQUIRED, "ResolvedFieldEntry::_cpool_index", \
      "ConstantPoolCacheEntry::_indices") \
    X(methods, OPTIONAL, "ConstantPoolCache::_resolved_method_entries") \
    X(method_size, REQUIRED, "ResolvedMethodEntry", "ConstantPoolCacheEntry") \
    X(method_index, REQUIRED, "ResolvedMethodEntry::_cpool_index", \
      "ConstantPoolCacheEntry::_indices") \
    X(sites, OPTIONAL, "ConstantPoolCache::_resolved_indy_entries") \
    X(site_size, REQUIRED, "ResolvedIndyEntry", "ConstantPoolCacheEntry") \
    X(site_index, REQUIRED, "ResolvedIndyEntry::_cpool_index", "ConstantPoolCacheEntry::_indices")

#define BREAKPOINT_FIELDS(X) \
    X(first, REQUIRED, "InstanceKlass::_breakpoints") \
    X(next, REQUIRED, "BreakpointInfo::_next") \
    X(opcode, REQUIRED, "BreakpointInfo::_orig_bytecode") \
    X(bci, REQUIRED, "BreakpointInfo::_bci") \
    X(name_index, REQUIRED, "BreakpointInfo::_name_index") \
    X(signature_index, REQUIRED, "BreakpointInfo::_signature_index")

#define METHOD_COUNTER_FIELDS(X) \
    X(code, REQUIRED, "Method::_code") \
    X(profile, REQUIRED, "Method::_method_data") \
    X(counters, REQUIRED, "Method::_method_counters") \
    X(calls, REQUIRED, "MethodCounters::_invocation_counter") \
    X(loops, REQUIRED, "MethodCounters::_backedge_counter") \
    X(call_mask, OPTIONAL, "MethodCounters::_invoke_mask") \
    X(loop_mask, OPTIONAL, "MethodCounters::_backedge_mask")

#define CLASS_FIELDS(X) \
    X(access_flags, REQUIRED, "InstanceKlass::_access_flags", "Klass::_access_flags") \
    X(interfaces, REQUIRED, "InstanceKlass::_local_interfaces") \
    X(method_order, REQUIRED, "InstanceKlass::_method_ordering") \
    X(method_code, REQUIRED, "Method::_code") \
    X(annotations, REQUIRED, "InstanceKlass::_annotations") \
    X(inner_classes, REQUIRED, "InstanceKlass::_inner_classes") \
    X(debug_extension, REQUIRED, "InstanceKlass::_source_debug_extension") \
    X(itable_length, REQUIRED, "InstanceKlass::_itable_len") \
    X(static_oop_count, REQUIRED, "InstanceKlass::_static_oop_field_count") \
    X(vm_symbols, OPTIONAL, "Symbol::_vm_symbols[0]", "vmSymbols::_symbols[0]") \
    X(nest_host, OPTIONAL, "InstanceKlass::_nest_host_index") \
    X(generic_index, OPTIONAL, "InstanceKlass::_generic_signature_index") \
    X(major_version, OPTIONAL, "InstanceKlass::_major_version")
// clang-format on

LAYOUT_PART(method_layout, METHOD_FIELDS)
LAYOUT_PART(loader_layout, LOADER_FIELDS)
LAYOUT_PART(pool_layout, POOL_FIELDS)
LAYOUT_PART(cache_layout, CACHE_FIELDS)
LAYOUT_PART(breakpoint_layout, BREAKPOINT_FIELDS)
LAYOUT_PART(method_counter_layout, METHOD_COUNTER_FIELDS)
LAYOUT_PART(class_layout, CLASS_FIELDS)

/* The list of a loader's classes. */
struct class_links {
    struct vm_field first, next;
};

struct class_links class_links_of(const struct layout *layout);

/* What is not exported. A field is absent where the release has no such attribute. */
struct attribute_layout {
    bool is_known;
    struct vm_field nest_host, nest_members, permitted_subclasses, record_components;
    /* In an Annotations */
    struct vm_field on_class, on_fields, on_class_types, on_field_types;
    /* In a RecordComponent */
    struct vm_field on_component, on_component_types;
    struct vm_field component_name, component_signature, component_generic;
};

struct attribute_layout attribute_layout_of(const struct layout *layout);
