/* The links by which the VM's structures are recognised without their vtables. */
#pragma once

#include "hotspot/layout/layout_part.h"

// clang-format off
#define STRUCTURE_FIELDS(X) \
    X(reference_type, OPTIONAL, "InstanceKlass::_reference_type") \
    X(mirror_array_offset, OPTIONAL, "java_lang_Class::_array_klass_offset") \
    X(method_profile, OPTIONAL, "Method::_method_data") \
    X(profile_method, OPTIONAL, "MethodData::_method") \
    X(pool_cache, OPTIONAL, "ConstantPool::_cache") \
    X(cache_pool, OPTIONAL, "ConstantPoolCache::_constant_pool")
// clang-format on
LAYOUT_PART(structure_layout, STRUCTURE_FIELDS)
