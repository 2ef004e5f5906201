/*
 * Everything that is read from vmStructs: X(our name, what needs it, its names in any release).
 * What one capability needs must be there for that capability to work; NEED_NOTHING marks fields
 * that only some releases have.
 */
#pragma once

// clang-format off
#define WELL_KNOWN_CLASS(name) \
    "vmClasses::_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]", \
    "SystemDictionary::_well_known_klasses[SystemDictionary::" name "_klass_knum]"

#define VM_FIELDS(X) \
    X(vm_release, NEED_NOTHING, "Abstract_VM_Version::_s_vm_release") \
    X(vm_info, NEED_NOTHING, "Abstract_VM_Version::_s_internal_vm_info_string") \
    X(archive, NEED_NOTHING, "FileMapInfo::_current_info") \
    X(archive_header, NEED_NOTHING, "FileMapInfo::_header") \
    X(flag_table, NEED_OBJECTS, "JVMFlag::flags", "Flag::flags") \
    X(flag_count, NEED_OBJECTS, "JVMFlag::numFlags", "Flag::numFlags") \
    X(flag_name, NEED_OBJECTS, "JVMFlag::_name", "Flag::_name") \
    X(flag_address, NEED_OBJECTS, "JVMFlag::_addr", "Flag::_addr") \
    X(growable_length, NEED_CODE, "GrowableArrayBase::_len", "GenericGrowableArray::_len") \
    X(growable_data, NEED_CODE, "GrowableArray<int>::_data") \
    X(array_length, NEED_CODE, "Array<Klass*>::_length") \
    X(pointer_array_data, NEED_CODE, "Array<Method*>::_data", "Array<Klass*>::_data") \
    X(byte_array_data, NEED_OBJECTS, "Array<u1>::_data") \
    X(short_array_data, NEED_OBJECTS, "Array<u2>::_data") \
    \
    X(thread_array, NEED_THREADS, "ThreadsSMRSupport::_java_thread_list", "Threads::_thread_list") \
    X(thread_array_length, NEED_NOTHING, "ThreadsList::_length") \
    X(thread_array_items, NEED_NOTHING, "ThreadsList::_threads") \
    X(thread_next, NEED_NOTHING, "JavaThread::_next") \
    X(thread_os, NEED_THREADS, "JavaThread::_osthread", "Thread::_osthread") \
    X(thread_state, NEED_THREADS, "JavaThread::_thread_state") \
    X(thread_handles, NEED_NOTHING, "JavaThread::_active_handles", "Thread::_active_handles") \
    X(thread_anchor, NEED_THREADS, "JavaThread::_anchor") \
    X(thread_stack_base, NEED_THREADS, "JavaThread::_stack_base", "Thread::_stack_base") \
    X(thread_stack_size, NEED_THREADS, "JavaThread::_stack_size", "Thread::_stack_size") \
    X(thread_object, NEED_OBJECTS, "JavaThread::_threadObj") \
    X(thread_exception_pc, NEED_NOTHING, "JavaThread::_exception_pc") \
    X(thread_unpacking, NEED_NOTHING, "JavaThread::_vframe_array_head") \
    X(unpacked_frame, NEED_NOTHING, "vframeArray::_original") \
    X(unpacked_caller, NEED_NOTHING, "vframeArray::_caller") \
    X(thread_vthread, NEED_NOTHING, "JavaThread::_vthread") \
    X(named_thread_name, NEED_NOTHING, "NamedThread::_name") \
    X(os_thread_id, NEED_THREADS, "OSThread::_thread_id") \
    X(os_thread_state, NEED_NOTHING, "OSThread::_state") \
    X(anchor_sp, NEED_THREADS, "JavaFrameAnchor::_last_Java_sp") \
    X(anchor_fp, NEED_THREADS, "JavaFrameAnchor::_last_Java_fp") \
    X(anchor_pc, NEED_THREADS, "JavaFrameAnchor::_last_Java_pc") \
    X(call_wrapper_anchor, NEED_THREADS, "JavaCallWrapper::_anchor") \
    X(thread_continuation_entry, NEED_NOTHING, "JavaThread::_cont_entry") \
    X(continuation_return_pc, NEED_NOTHING, "ContinuationEntry::_return_pc") \
    X(upcall_data_offset, NEED_NOTHING, "UpcallStub::_frame_data_offset") \
    X(upcall_data_anchor, NEED_NOTHING, "UpcallStub::FrameData::jfa") \
    \
    X(thread_pending_monitor, NEED_LOCKS, "JavaThread::_current_pending_monitor", \
      "Thread::_current_pending_monitor") \
    X(thread_waiting_monitor, NEED_LOCKS, "JavaThread::_current_waiting_monitor", \
      "Thread::_current_waiting_monitor") \
    X(thread_lock_stack, NEED_NOTHING, "JavaThread::_lock_stack") \
    X(thread_owner_id, NEED_NOTHING, "JavaThread::_monitor_owner_id") \
    X(lock_stack_top, NEED_NOTHING, "LockStack::_top") \
    X(lock_stack_base, NEED_NOTHING, "LockStack::_base[0]") \
    X(monitor_object, NEED_LOCKS, "ObjectMonitor::_object") \
    X(monitor_owner, NEED_LOCKS, "ObjectMonitor::_owner") \
    X(monitor_stack_locker, NEED_NOTHING, "ObjectMonitor::_stack_locker") \
    X(monitor_next, NEED_NOTHING, "ObjectMonitor::_next_om") \
    X(monitor_list, NEED_NOTHING, "ObjectSynchronizer::_in_use_list") \
    X(monitor_list_head, NEED_NOTHING, "MonitorList::_head") \
    X(polling_page, NEED_NOTHING, "os::_polling_page") \
    \
    X(code_heaps, NEED_CODE, "CodeCache::_heaps", "CodeCache::_heap") \
    X(single_code_heap, NEED_NOTHING, "CodeCache::_heap") \
    X(code_heap_memory, NEED_CODE, "CodeHeap::_memory") \
    X(code_heap_map, NEED_CODE, "CodeHeap::_segmap") \
    X(code_heap_shift, NEED_CODE, "CodeHeap::_log2_segment_size") \
    X(space_low, NEED_CODE, "VirtualSpace::_low") \
    X(space_high, NEED_CODE, "VirtualSpace::_high") \
    X(space_limit, NEED_CODE, "VirtualSpace::_high_boundary") \
    X(block_used, NEED_CODE, "HeapBlock::Header::_used") \
    X(blob_name, NEED_CODE, "CodeBlob::_name") \
    X(blob_kind, NEED_NOTHING, "CodeBlob::_kind") \
    X(blob_size, NEED_CODE, "CodeBlob::_size") \
    X(blob_header_size, NEED_CODE, "CodeBlob::_header_size") \
    X(blob_content, NEED_CODE, "CodeBlob::_content_offset", "CodeBlob::_content_begin") \
    X(blob_code, NEED_CODE, "CodeBlob::_code_offset", "CodeBlob::_code_begin") \
    X(blob_data, NEED_CODE, "CodeBlob::_data_offset") \
    X(blob_frame_words, NEED_CODE, "CodeBlob::_frame_size") \
    X(blob_frame_complete, NEED_CODE, "CodeBlob::_frame_complete_offset") \
    X(blob_mutable_data, NEED_NOTHING, "CodeBlob::_mutable_data") \
    X(blob_mutable_size, NEED_NOTHING, "CodeBlob::_mutable_data_size") \
    X(blob_relocation_size, NEED_NOTHING, "CodeBlob::_relocation_size") \
    X(nmethod_method, NEED_COMPILED, "nmethod::_method", "CompiledMethod::_method") \
    X(nmethod_state, NEED_COMPILED, "nmethod::_state") \
    X(nmethod_tier, NEED_COMPILED, "nmethod::_comp_level") \
    X(nmethod_id, NEED_COMPILED, "nmethod::_compile_id") \
    X(nmethod_entry_bci, NEED_COMPILED, "nmethod::_entry_bci") \
    X(nmethod_stubs, NEED_COMPILED, "nmethod::_stub_offset") \
    X(nmethod_original_pc, NEED_COMPILED, "nmethod::_orig_pc_offset") \
    X(nmethod_deopt_handler, NEED_COMPILED, "nmethod::_deopt_handler_entry_offset", \
      "nmethod::_deopt_handler_offset", "CompiledMethod::_deopt_handler_begin", \
      "nmethod::_deoptimize_offset") \
    X(nmethod_deopt_mh_handler, NEED_NOTHING, "nmethod::_deopt_mh_handler_offset", \
      "CompiledMethod::_deopt_mh_handler_begin", "nmethod::_deoptimize_mh_offset") \
    X(nmethod_pc_records, NEED_COMPILED, "nmethod::_scopes_pcs_offset") \
    X(nmethod_scopes, NEED_COMPILED, "nmethod::_scopes_data_offset", \
      "CompiledMethod::_scopes_data_begin") \
    X(nmethod_dependencies, NEED_NOTHING, "nmethod::_dependencies_offset") \
    X(nmethod_metadata, NEED_NOTHING, "nmethod::_metadata_offset") \
    X(nmethod_immutable_data, NEED_NOTHING, "nmethod::_immutable_data") \
    X(nmethod_immutable_size, NEED_NOTHING, "nmethod::_immutable_data_size") \
    X(nmethod_sweeper_mark, NEED_NOTHING, "nmethod::_stack_traversal_mark") \
    X(pc_record_offset, NEED_COMPILED, "PcDesc::_pc_offset") \
    X(pc_record_scope, NEED_COMPILED, "PcDesc::_scope_decode_offset") \
    X(pc_record_objects, NEED_LOCKS, "PcDesc::_obj_decode_offset") \
    X(interpreter_code, NEED_CODE, "AbstractInterpreter::_code") \
    X(queue_buffer, NEED_CODE, "StubQueue::_stub_buffer") \
    X(queue_begin, NEED_CODE, "StubQueue::_queue_begin") \
    X(queue_end, NEED_CODE, "StubQueue::_queue_end") \
    X(codelet_size, NEED_CODE, "InterpreterCodelet::_size") \
    X(codelet_description, NEED_CODE, "InterpreterCodelet::_description") \
    X(codelet_bytecode, NEED_NOTHING, "InterpreterCodelet::_bytecode") \
    X(call_stub_return, NEED_CODE, "StubRoutines::_call_stub_return_address") \
    \
    X(method_constant_part, NEED_CODE, "Method::_constMethod") \
    X(method_access, NEED_CODE, "Method::_access_flags") \
    X(constant_method_pool, NEED_CODE, "ConstMethod::_constants") \
    X(constant_method_words, NEED_CODE, "ConstMethod::_constMethod_size") \
    X(constant_method_flags, NEED_CODE, "ConstMethod::_flags._flags", "ConstMethod::_flags") \
    X(constant_method_code_size, NEED_CODE, "ConstMethod::_code_size") \
    X(constant_method_name, NEED_CODE, "ConstMethod::_name_index") \
    X(constant_method_signature, NEED_CODE, "ConstMethod::_signature_index") \
    X(pool_holder, NEED_CODE, "ConstantPool::_pool_holder") \
    X(pool_length, NEED_CODE, "ConstantPool::_length") \
    X(pool_source_file, NEED_NOTHING, "ConstantPool::_source_file_name_index") \
    X(symbol_length, NEED_CODE, "Symbol::_length", "Symbol::_length_and_refcount") \
    X(symbol_body, NEED_CODE, "Symbol::_body") \
    X(class_name, NEED_CODE, "Klass::_name") \
    X(class_pool, NEED_CODE, "InstanceKlass::_constants") \
    X(class_methods, NEED_CODE, "InstanceKlass::_methods") \
    X(class_source_file, NEED_NOTHING, "InstanceKlass::_source_file_name_index") \
    X(class_minor_version, NEED_NOTHING, "InstanceKlass::_minor_version") \
    X(class_mirror, NEED_NOTHING, "Klass::_java_mirror") \
    X(class_loader_data, NEED_NOTHING, "Klass::_class_loader_data", \
      "InstanceKlass::_class_loader_data") \
    X(loader_data_anonymous, NEED_NOTHING, "ClassLoaderData::_is_anonymous", \
      "ClassLoaderData::_is_unsafe_anonymous") \
    X(class_subclass, NEED_NOTHING, "Klass::_subklass") \
    X(class_sibling, NEED_NOTHING, "Klass::_next_sibling") \
    X(class_next_link, NEED_NOTHING, "Klass::_next_link") \
    X(loader_data_classes, NEED_NOTHING, "ClassLoaderData::_klasses") \
    X(class_init_state, NEED_LOCKS, "InstanceKlass::_init_state") \
    X(class_init_thread, NEED_LOCKS, "InstanceKlass::_init_thread") \
    X(mirror_class_offset, NEED_LOCKS, "java_lang_Class::_klass_offset") \
    X(class_super, NEED_OBJECTS, "Klass::_super") \
    X(class_first_super, NEED_OBJECTS, "Klass::_primary_supers[0]") \
    X(class_check_offset, NEED_OBJECTS, "Klass::_super_check_offset") \
    X(class_secondary_cache, NEED_NOTHING, "Klass::_secondary_super_cache") \
    X(class_kind, NEED_NOTHING, "Klass::_kind") \
    X(class_layout, NEED_OBJECTS, "Klass::_layout_helper") \
    X(class_fields, NEED_OBJECTS, "InstanceKlass::_fieldinfo_stream", "InstanceKlass::_fields") \
    X(class_field_stream, NEED_NOTHING, "InstanceKlass::_fieldinfo_stream") \
    X(class_field_count, NEED_NOTHING, "InstanceKlass::_java_fields_count") \
    X(object_class, NEED_OBJECTS, WELL_KNOWN_CLASS("Object")) \
    X(mirror_class, NEED_LOCKS, WELL_KNOWN_CLASS("Class")) \
    X(string_class, NEED_OBJECTS, WELL_KNOWN_CLASS("String")) \
    X(thread_class, NEED_OBJECTS, WELL_KNOWN_CLASS("Thread")) \
    X(thread_holder_class, NEED_NOTHING, WELL_KNOWN_CLASS("Thread_FieldHolder")) \
    \
    X(oop_base, NEED_OBJECTS, "CompressedOops::_base", "CompressedOops::_narrow_oop._base", \
      "Universe::_narrow_oop._base") \
    X(oop_shift, NEED_OBJECTS, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift", \
      "Universe::_narrow_oop._shift") \
    X(klass_base, NEED_OBJECTS, "CompressedKlassPointers::_base", \
      "CompressedKlassPointers::_narrow_klass._base", "Universe::_narrow_klass._base") \
    X(klass_shift, NEED_OBJECTS, "CompressedKlassPointers::_shift", \
      "CompressedKlassPointers::_narrow_klass._shift", "Universe::_narrow_klass._shift") \
    X(heap, NEED_OBJECTS, "Universe::_collectedHeap") \
    X(heap_reserved, NEED_OBJECTS, "CollectedHeap::_reserved") \
    X(heap_collections, NEED_OBJECTS, "CollectedHeap::_total_collections") \
    X(heap_collecting, NEED_NOTHING, "CollectedHeap::_is_stw_gc_active", \
      "CollectedHeap::_is_gc_active") \
    X(region_start, NEED_OBJECTS, "MemRegion::_start") \
    X(region_words, NEED_OBJECTS, "MemRegion::_word_size")

/* Fields that only one of two designs has, each with a field of the other design to excuse it. */
#define VM_ALTERNATIVES(X) \
    X(NEED_THREADS, "ThreadsList::_length", "JavaThread::_next") \
    X(NEED_THREADS, "ThreadsList::_threads", "JavaThread::_next") \
    X(NEED_COMPILED, "nmethod::_immutable_data", "nmethod::_dependencies_offset") \
    X(NEED_COMPILED, "nmethod::_immutable_data_size", "nmethod::_dependencies_offset") \
    X(NEED_COMPILED, "CodeBlob::_mutable_data", "nmethod::_metadata_offset") \
    X(NEED_COMPILED, "CodeBlob::_mutable_data_size", "nmethod::_metadata_offset") \
    X(NEED_COMPILED, "CodeBlob::_relocation_size", "nmethod::_metadata_offset")

/* ZGC's classes, where ? is Z, or X for the older of the two ZGCs that JDK 21 to 23 have. */
#define ZGC_FIELDS(X) \
    X(heap, "?CollectedHeap::_heap") \
    X(allocator, "?Heap::_page_allocator") \
    X(page_table, "?Heap::_page_table", "?Heap::_pagetable") \
    X(page_type, "?Page::_type") \
    X(page_range, "?Page::_virtual") \
    X(page_top, "?Page::_top") \
    X(page_forwarding, "?Page::_forwarding") \
    X(forwarding_table, "?Heap::_forwarding_table") \
    X(granules, "?GranuleMapForPageTable::_map", "?AddressRangeMapForPageTable::_map") \
    X(globals, "?GlobalsForVMStructs::_instance_p") \
    X(offset_mask, "?GlobalsForVMStructs::_?AddressOffsetMask") \
    X(good_mask, "?GlobalsForVMStructs::_?AddressGoodMask") \
    X(bad_mask, "?GlobalsForVMStructs::_?AddressBadMask") \
    X(load_good_mask, "?GlobalsForVMStructs::_?PointerLoadGoodMask") \
    X(forwarding_range, "?Forwarding::_virtual") \
    X(forwarding_shift, "?Forwarding::_object_alignment_shift") \
    X(forwarding_users, "?Forwarding::_ref_count") \
    X(forwarding_length, "?Forwarding::_entries")

#define VM_SIZES(X) \
    X(flag, NEED_OBJECTS, "JVMFlag", "Flag") \
    X(java_thread, NEED_NOTHING, "JavaThread") \
    X(method, NEED_NOTHING, "Method") \
    X(heap_block, NEED_CODE, "HeapBlock") \
    X(pc_record, NEED_COMPILED, "PcDesc") \
    X(constant_method, NEED_CODE, "ConstMethod") \
    X(constant_pool, NEED_CODE, "ConstantPool") \
    X(codelet, NEED_CODE, "InterpreterCodelet")
// clang-format on
