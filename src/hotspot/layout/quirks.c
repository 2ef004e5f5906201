/*
 * A release is recognised by a field that came or went with the change, not by its number. Here and
 * elsewhere, a cited file is HotSpot's as of JDK 25, unless another release or project is named.
 */
#include "hotspot/layout/quirks.h"

/* ContinuationEntry::size in continuationEntry.hpp. JDK 20 widened its count of monitors. */
static uint64_t continuation_entry_bytes(const struct layout *layout, bool has_sweeper) {
    const struct vm_type_entry *type = vmstructs_type(&layout->tables, "ContinuationEntry");
    if (type && type->size)
        return align_up(type->size, 2 * WORD);
    return !layout->field.thread_vthread.size ? 0 : has_sweeper ? 48 : 64;
}

/* JDK 18 made the nid decimal (JDK-8268425), and also let a flag set the size of a card. */
static enum print_style print_style(const struct layout *layout) {
    if (layout->field.thread_vthread.size)
        return PRINTS_IDS_TWICE;
    if (layout_flag_address(layout, "GCCardSizeInBytes"))
        return PRINTS_DECIMAL_IDS;
    return layout->field.class_next_link.size ? PRINTS_TIMES : PRINTS_BASICS;
}

static int exported_slot(const struct layout *layout, const char *name, int usual) {
    return (int)layout_constant(layout, name, usual);
}

struct vm_quirks quirks_for(const struct layout *layout, const struct arch *arch) {
    const struct hotspot_port *port = &arch->port;
    bool is_jdk8 = layout->field.single_code_heap.size;
    bool has_sweeper = layout->field.nmethod_sweeper_mark.size; /* until JDK-8290025, in JDK 20 */
    /* JDK 16 put the objects of threads and of monitors in handles, but lists no monitors. */
    bool roots_are_handles =
        layout->field.thread_object.is_handle || layout->field.monitor_list.size;

    /* The slots are those of frame_x86.hpp and frame_aarch64.hpp. JDK 8 has no mirror slot. */
    int bcp = is_jdk8 ? -7 : -7 - port->mirror_slots;

    /* Before JDK 10 it is unexported, after _start_proc and _start_parm (JDK 8's osThread.hpp). */
    struct vm_field os_state = layout->field.os_thread_state;
    if (!os_state.size)
        os_state = (struct vm_field){.place = 2 * WORD, .size = sizeof(int32_t)};

    /* JDK 12 to 14 keep the length in the high half of _length_and_refcount (symbol.hpp). */
    struct vm_field symbol_length = layout->field.symbol_length;
    if (symbol_length.size > sizeof(uint16_t))
        symbol_length = (struct vm_field){.place = symbol_length.place + sizeof(uint16_t),
                                          .size = sizeof(uint16_t)};
    symbol_length.is_signed = false;
    return (struct vm_quirks){
        .slots = {.sender_sp =
                      exported_slot(layout, "frame::interpreter_frame_sender_sp_offset", -1),
                  .last_sp = exported_slot(layout, "frame::interpreter_frame_last_sp_offset", -2),
                  .method = -3,
                  .locals = bcp + 1,
                  .bcp = bcp,
                  .lowest_fixed = bcp - 1},
        /* JDK 20 moved it to a callee-saved register on AArch64 (JDK-8288971). */
        .sender_sp_register =
            has_sweeper ? port->early_sender_sp_register : port->sender_sp_register,
        .call_wrapper_slot = exported_slot(layout, "frame::entry_frame_call_wrapper_offset",
                                           port->call_wrapper_slot),
        /* JDK 20 lost the sweeper and also the byte 0 (UNSIGNED5::X in unsigned5.hpp). */
        .excluded_stream_byte = has_sweeper ? 0 : 1,
        /* not_entrant, in JDK 8's nmethod.hpp and in JDK 17's compiledMethod.hpp. */
        .last_live_nmethod_state = is_jdk8 ? 1 : 2,
        .stub_record_range_word = is_jdk8 ? 4 : 3, /* JDK 8 has an _index (stubCodeGenerator.hpp) */
        .continuation_entry_bytes = continuation_entry_bytes(layout, has_sweeper),
        .os_thread_state = os_state,
        .symbol_length = symbol_length,
        /* InstanceKlass::_misc_flags precedes _minor_version in JDK 8's instanceKlass.hpp. */
        .class_flags = {.place = layout->field.class_minor_version.place - 2,
                        .size = is_jdk8 ? 2 : 0},
        .has_sweeper = has_sweeper,
        .polls_one_page = !roots_are_handles,
        .monitor_object_is_handle = roots_are_handles,
        /* The read barrier followed them, until JDK 13 (shenandoahBrooksPointer.hpp in JDK 12). */
        .has_brooks_pointers = layout_flag_address(layout, "ShenandoahReadBarrier"),
        .monitors_always_pin = !layout->field.thread_owner_id.size, /* until JDK 23 */
        /* JDK 22 added it to ObjectValue::write_on in debugInfo.cpp, along with this VM flag. */
        .object_values_have_root_flag = layout_flag_address(layout, "ReduceAllocationMerges"),
        .object_values_have_properties = layout->constant.value_class_kind >= 0, /* from JDK 28 */
        /* Since JDK 25 (get_reassigned_fields in deoptimization.cpp). */
        .object_values_follow_declarations = layout->field.blob_mutable_data.size,
        .fp_register_name = 2 * port->fp_encoding, /* as_VMReg in vmreg_x86.inline.hpp */
        .print_style = print_style(layout),
        .anonymous_class_flag = 1 << 3, /* _misc_is_anonymous in JDK 8's instanceKlass.hpp */
        .anonymous_class_ends_in_hash = !layout->field.archive.size, /* until JDK 10 */
    };
}
