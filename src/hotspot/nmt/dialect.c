/* The report's wording was changed and backported piecemeal, so libjvm's own formats are asked. */
#include "hotspot/nmt/reader.h"

static bool has_text(struct cursor texts, const char *text) {
    return memmem(texts.next, texts.left, text, strlen(text)) != NULL;
}

bool nmt_read_dialect(struct nmt_reader *reader) {
    struct cursor texts = elf_image_section(module_image(reader->view->jvm->libjvm), ".rodata");
    if (!texts.left || !has_text(texts, "Native Memory Tracking:"))
        return false;
    struct nmt_dialect *dialect = &reader->nmt->dialect;
    dialect->tells_omissions = has_text(texts, "(Omitting categories weighting");
    dialect->splits_total = has_text(texts, "mmap:   ");
    dialect->has_total_peak = has_text(texts, "malloc: %lu%s #%lu, peak=") ||
                              has_text(texts, "malloc: %zu%s #%zu, peak=");
    dialect->has_metaspace = has_text(texts, "Metadata:   ");
    dialect->has_metaspace_free = has_text(texts, "%27s (    free=");
    dialect->has_read_only = has_text(texts, ", readonly=%");
    dialect->says_threads = has_text(texts, "(threads #%");
    dialect->says_tag = has_text(texts, "(%s%zu%s tag=%s");
    dialect->tags_mmap_sites = dialect->says_tag || has_text(texts, " Type=%s");
    dialect->pads_lines = has_text(texts, "%27s (classes #%");
    dialect->spaces_frames = has_text(texts, "[0x%016lx] %s+0x%x");
    return true;
}
