#include "hotspot/layout/code_layout.h"

uint64_t blob_place(struct record *blob, struct vm_field field) {
    return record_get(blob, field) + (field.size == WORD ? 0 : blob->address);
}

/* Scopes left the code cache in JDK 23 (JDK-8331087), and metadata in 25 (JDK-8343789). */
struct nmethod_sections nmethod_sections_of(const struct layout *layout, struct record *nmethod,
                                            struct range data) {
    const typeof(layout->field) *field = &layout->field;
    struct nmethod_sections found;
    if (!field->nmethod_immutable_data.size) {
        found.pc_records = (struct range){blob_place(nmethod, field->nmethod_pc_records),
                                          blob_place(nmethod, field->nmethod_dependencies)};
        found.scopes =
            (struct range){blob_place(nmethod, field->nmethod_scopes), found.pc_records.begin};
        found.metadata =
            (struct range){blob_place(nmethod, field->nmethod_metadata), found.scopes.begin};
        found.oops = (struct range){data.begin, found.metadata.begin};
        return found;
    }
    uint64_t base = record_get(nmethod, field->nmethod_immutable_data);
    found.scopes = (struct range){base + record_get(nmethod, field->nmethod_scopes),
                                  base + record_get(nmethod, field->nmethod_immutable_size)};
    found.pc_records =
        (struct range){base + record_get(nmethod, field->nmethod_pc_records), found.scopes.begin};
    if (field->blob_mutable_data.size) {
        base = record_get(nmethod, field->blob_mutable_data);
        found.metadata = (struct range){base + record_get(nmethod, field->blob_relocation_size),
                                        base + record_get(nmethod, field->blob_mutable_size)};
        found.oops = data;
    } else {
        found.metadata =
            (struct range){data.begin + record_get(nmethod, field->nmethod_metadata), data.end};
        found.oops = (struct range){data.begin, found.metadata.begin};
    }
    return found;
}
