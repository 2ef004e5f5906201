/*
 * The constants that are read from vmStructs: X(our name, its value in the releases that do not
 * export it, its names in any release). A state or a flag bit that a release lacks is -1.
 */
#pragma once

// clang-format off
#define METHOD_FLAG(name) "ConstMethodFlags::_misc_has_" name, "ConstMethod::_has_" name
#define MARK_PART(name) "markWord::" name, "markOopDesc::" name

#define VM_CONSTANTS(X) \
    X(field_is_initialized, -1, "FieldInfo::FieldFlags::_ff_initialized") \
    X(field_is_generic, -1, "FieldInfo::FieldFlags::_ff_generic") \
    X(field_is_contended, -1, "FieldInfo::FieldFlags::_ff_contended") \
    X(field_is_flat, -1, "FieldInfo::FieldFlags::_ff_flat") \
    X(field_has_null_marker, -1, "FieldInfo::FieldFlags::_ff_null_marker") \
    X(field_tag_bits, 2, "FIELDINFO_TAG_SIZE") \
    X(field_generic_mask, 0x800, "JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE") \
    \
    X(has_line_table, 0x1, METHOD_FLAG("linenumber_table")) \
    X(has_checked_exceptions, 0x2, METHOD_FLAG("checked_exceptions")) \
    X(has_local_variables, 0x4, METHOD_FLAG("localvariable_table")) \
    X(has_handlers, 0x8, METHOD_FLAG("exception_table")) \
    X(has_generic_signature, 0x10, METHOD_FLAG("generic_signature")) \
    X(has_parameters, 0x20, METHOD_FLAG("method_parameters")) \
    X(has_annotations, 0x80, METHOD_FLAG("method_annotations")) \
    X(has_parameter_annotations, 0x100, METHOD_FLAG("parameter_annotations")) \
    X(has_type_annotations, 0x200, METHOD_FLAG("type_annotations")) \
    X(has_default_annotations, 0x400, METHOD_FLAG("default_annotations")) \
    \
    X(class_allocated, 0, "InstanceKlass::allocated") \
    X(irregular_instance, 1, "Klass::_lh_instance_slow_path_bit") \
    X(element_size_shift, 0, "Klass::_lh_log2_element_size_shift") \
    X(element_size_mask, 0x3f, "Klass::_lh_log2_element_size_mask") \
    X(header_size_shift, 16, "Klass::_lh_header_size_shift") \
    X(header_size_mask, 0xff, "Klass::_lh_header_size_mask") \
    X(array_tag_shift, 30, "Klass::_lh_array_tag_shift") \
    X(primitive_array_tag, -1, "Klass::_lh_array_tag_type_value") \
    X(value_class_kind, -1, "Klass::KlassKind::ValueKlassKind") \
    X(reference_array_kind, -1, "Klass::KlassKind::RefArrayKlassKind") \
    X(flat_array_kind, -1, "Klass::KlassKind::FlatArrayKlassKind") \
    X(unresolved_class_tag, 100, "JVM_CONSTANT_UnresolvedClass") \
    X(class_error_tag, 103, "JVM_CONSTANT_UnresolvedClassInError") \
    X(method_handle_error_tag, 104, "JVM_CONSTANT_MethodHandleInError") \
    X(method_type_error_tag, 105, "JVM_CONSTANT_MethodTypeInError") \
    X(dynamic_error_tag, 106, "JVM_CONSTANT_DynamicInError") \
    \
    X(hash_shift, 8, MARK_PART("hash_shift")) \
    X(hash_mask, INT32_MAX, MARK_PART("hash_mask")) \
    X(no_owner, 0, "ObjectMonitor::NO_OWNER") \
    X(anonymous_owner, 1, "ObjectMonitor::ANONYMOUS_OWNER") \
    X(deflating_owner, 2, "ObjectMonitor::DEFLATER_MARKER") \
    X(z_medium_page, 1, "ZPageType::medium", "ZPageTypeMedium") \
    X(z_large_page, 2, "ZPageType::large", "ZPageTypeLarge") \
    \
    X(invocation_entry_bci, -1, "InvocationEntryBci") \
    X(highest_tier, 4, "CompLevel_full_optimization") \
    X(location_type_mask, 15, "Location::TYPE_MASK") \
    X(location_type_shift, 0, "Location::TYPE_SHIFT") \
    X(location_register_mask, 16, "Location::WHERE_MASK") \
    X(location_offset_shift, 5, "Location::OFFSET_SHIFT") \
    X(holds_nothing, 0, "Location::invalid") \
    X(holds_32_bits, 1, "Location::normal") \
    X(holds_oop, 2, "Location::oop") \
    X(holds_int_in_long, 3, "Location::int_in_long") \
    X(holds_long, 4, "Location::lng") \
    X(holds_float_in_double, 5, "Location::float_in_dbl") \
    X(holds_double, 6, "Location::dbl") \
    X(holds_address, -1, "Location::addr") \
    X(holds_narrow_oop, -1, "Location::narrowoop")
// clang-format on
