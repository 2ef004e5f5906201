/* Where a blob lists the references and the saved registers in its frame. */
#pragma once

#include "hotspot/layout/layout_part.h"

/* JDK 8 has an array of pointers to maps. Later, one block has pairs and then maps (oopMap.hpp). */
// clang-format off
#define OOP_MAP_FIELDS(X) \
    X(set, REQUIRED, "CodeBlob::_oop_maps") \
    X(map_count, REQUIRED, "ImmutableOopMapSet::_count", "OopMapSet::_om_count") \
    X(map_pc, REQUIRED, "ImmutableOopMapPair::_pc_offset", "OopMap::_pc_offset") \
    X(entry_count, REQUIRED, "ImmutableOopMap::_count", "OopMap::_omv_count") \
    X(first_stack_name, REQUIRED, "VMRegImpl::stack0") \
    X(register_names, OPTIONAL, "VMRegImpl::regName[0]") \
    X(set_size, OPTIONAL, "ImmutableOopMapSet") \
    X(pair_size, OPTIONAL, "ImmutableOopMapPair") \
    X(map_size, OPTIONAL, "ImmutableOopMap") \
    X(map_offset, OPTIONAL, "ImmutableOopMapPair::_oopmap_offset") \
    X(map_pointers, OPTIONAL, "OopMapSet::_om_data") \
    X(entries_pointer, OPTIONAL, "OopMap::_omv_data")
// clang-format on

LAYOUT_PART(oop_map_layout, OOP_MAP_FIELDS)

/* Lower names are registers. If the field holds an address, use FIRST_STACK of vmreg.hpp. */
static inline uint64_t first_stack_name(const struct layout *layout, struct memory *memory) {
    uint64_t name = vm_field_or_zero(memory, 0, oop_map_layout_of(layout)->first_stack_name);
    return name <= UINT16_MAX ? name : align_up(layout->oop_maps.register_count, 8);
}
