/* What a report says of classes. The VM asks their own keepers for it, and not the tracker. */
#include "hotspot/layout/layout_part.h"
#include "hotspot/nmt/reader.h"

#define SMALLEST_PAGE 4096

/* Offsets from JDK 16, in MetaspaceContext and VirtualSpaceList. Metaspace counts in words. */
#define CONTEXT_LIST WORD
#define CONTEXT_USED (3 * WORD)
#define LIST_NAME WORD
#define LIST_RESERVED (5 * WORD)

/* Before that, in VirtualSpaceList, its nodes and ChunkManager. */
#define OLD_LIST_CURRENT WORD
#define OLD_LIST_RESERVED (3 * WORD)
#define OLD_NODE_SPACE_SEARCH (8 * WORD)
#define OLD_FREE_CHUNKS                                                                            \
    (15 * WORD) /* and a word further from JDK 11, which renamed MetaspaceAux                      \
                 */

/* In VirtualSpace. A node's top follows it. */
#define SPACE_HIGH (3 * WORD)
#define SPACE_SIZE (14 * WORD)

/* See cds.h. */
#define READ_ONLY_REGION 1
#define REGION_IS_READ_ONLY 4

// clang-format off
#define ARCHIVE_FIELDS(X) \
    X(header, REQUIRED, "FileMapInfo::_header") \
    X(regions, REQUIRED, "FileMapHeader::_regions[0]") \
    X(region, REQUIRED, "CDSFileMapRegion") \
    X(used, REQUIRED, "CDSFileMapRegion::_used")
// clang-format on

LAYOUT_PART(archive_layout, ARCHIVE_FIELDS)

bool nmt_read_classes(struct nmt_reader *reader) {
    struct nmt *nmt = reader->nmt;
    uint64_t instances =
        nmt_symbol(reader, "_ZN20ClassLoaderDataGraph21_num_instance_classesE").begin;
    nmt->has_array_classes = instances != 0;
    if (instances) {
        nmt->instance_classes = nmt_word(reader, instances);
        nmt->array_classes = nmt_word(
            reader, nmt_symbol(reader, "_ZN20ClassLoaderDataGraph18_num_array_classesE").begin);
    } else {
        nmt->instance_classes = nmt_int(
            reader, nmt_symbol(reader, "_ZN13InstanceKlass26_total_instanceKlass_countE").begin);
    }
    nmt->has_classes = !reader->failed;
    return nmt->has_classes;
}

static uint64_t bytes_at(struct nmt_reader *reader, uint64_t address) {
    uint64_t words = nmt_word(reader, address);
    reader->failed |= words >= NMT_MAX_BYTES / WORD;
    return words * WORD;
}

static struct nmt_metaspace list_sizes(struct nmt_reader *reader, uint64_t reserved) {
    return (struct nmt_metaspace){true, .reserved = bytes_at(reader, reserved),
                                  .committed = bytes_at(reader, reserved + WORD)};
}

static struct nmt_metaspace read_context(struct nmt_reader *reader, uint64_t context,
                                         bool is_class) {
    uint64_t list = nmt_word(reader, context + CONTEXT_LIST);
    reader->failed |= nmt_word(reader, list + LIST_NAME) != nmt_word(reader, context);
    uint64_t used =
        nmt_symbol(reader, is_class ? "_ZN9metaspace15RunningCounters19_used_class_counterE"
                                    : "_ZN9metaspace15RunningCounters22_used_nonclass_counterE")
            .begin;
    struct nmt_metaspace space = list_sizes(reader, list + LIST_RESERVED);
    space.used = bytes_at(reader, used ?: context + CONTEXT_USED);
    return space;
}

/* A node has a ReservedSpace, and then a VirtualSpace that begins with the same base and its end.
 */
static uint64_t free_in_node(struct nmt_reader *reader, uint64_t node) {
    for (uint64_t space = node + OLD_NODE_SPACE_SEARCH, tries = 0; tries < 4;
         tries++, space += WORD) {
        uint64_t base = nmt_word(reader, space), end = nmt_word(reader, space + WORD);
        uint64_t high = nmt_word(reader, space + SPACE_HIGH),
                 top = nmt_word(reader, space + SPACE_SIZE);
        if (base && nmt_word(reader, space + 2 * WORD) == base && base <= top && top <= high &&
            high <= end)
            return high - top;
    }
    reader->failed = true;
    return 0;
}

static uint64_t either_symbol(const struct nmt_reader *reader, const char *one, const char *other) {
    return nmt_symbol(reader, one).begin ?: nmt_symbol(reader, other).begin;
}

static struct nmt_metaspace read_old_list(struct nmt_reader *reader, uint64_t list, bool is_class) {
    uint64_t slot = is_class ? 0 : WORD;
    uint64_t used = either_symbol(reader, "_ZN14MetaspaceUtils11_used_wordsE",
                                  "_ZN12MetaspaceAux11_used_wordsE");
    uint64_t capacity = either_symbol(reader, "_ZN14MetaspaceUtils15_capacity_wordsE",
                                      "_ZN12MetaspaceAux15_capacity_wordsE");
    uint64_t chunks = nmt_symbol(reader, is_class ? "_ZN9Metaspace20_chunk_manager_classE"
                                                  : "_ZN9Metaspace23_chunk_manager_metadataE")
                          .begin;
    struct nmt_metaspace space = list_sizes(reader, list + OLD_LIST_RESERVED);
    uint64_t free_chunks =
        nmt_word(reader, chunks) + OLD_FREE_CHUNKS +
        (nmt_symbol(reader, "_ZN14MetaspaceUtils11_used_wordsE").begin ? WORD : 0);
    space.used = bytes_at(reader, used + slot);
    space.free = bytes_at(reader, capacity + slot) - space.used + bytes_at(reader, free_chunks) +
                 free_in_node(reader, nmt_word(reader, list + OLD_LIST_CURRENT));
    return space;
}

static struct nmt_metaspace read_space(struct nmt_reader *reader, bool is_class) {
    static const char *const ROOTS[2][2] = {
        {"_ZN9metaspace16MetaspaceContext23_nonclass_space_contextE",
         "_ZN9metaspace16MetaspaceContext20_class_space_contextE"},
        {"_ZN9Metaspace11_space_listE", "_ZN9Metaspace17_class_space_listE"}};
    bool is_old = reader->nmt->dialect.has_metaspace_free;
    uint64_t root = nmt_word(reader, nmt_symbol(reader, ROOTS[is_old][is_class]).begin);
    if (!root)
        return (struct nmt_metaspace){0};
    struct nmt_metaspace space = (is_old ? read_old_list : read_context)(reader, root, is_class);
    reader->failed |= (space.reserved | space.committed) % SMALLEST_PAGE ||
                      space.committed > space.reserved || space.used > space.committed ||
                      space.free > space.committed - space.used;
    return space;
}

bool nmt_read_metaspace(struct nmt_reader *reader) {
    struct nmt_metaspace metadata = read_space(reader, false), classes = read_space(reader, true);
    if (reader->failed)
        return false;
    reader->nmt->metadata = metadata;
    reader->nmt->class_space = classes;
    return true;
}

/* The region of read-only metadata stops being so if the archive is relocated. */
static uint64_t read_only_bytes(struct nmt_reader *reader, const char *variable) {
    const struct archive_layout *layout = archive_layout_of(reader->view->layout);
    uint64_t archive = nmt_word(reader, nmt_symbol(reader, variable).begin);
    if (!archive)
        return 0;
    uint64_t header = nmt_word(reader, archive + layout->header.place);
    uint64_t region = header + layout->regions.place + READ_ONLY_REGION * layout->region.place;
    uint32_t is_read_only = nmt_int(reader, region + REGION_IS_READ_ONLY);
    reader->failed |= layout->missing || is_read_only > 1;
    return is_read_only ? nmt_word(reader, region + layout->used.place) : 0;
}

bool nmt_read_archives(struct nmt_reader *reader) {
    reader->nmt->read_only = read_only_bytes(reader, "_ZN11FileMapInfo13_current_infoE") +
                             read_only_bytes(reader, "_ZN11FileMapInfo21_dynamic_archive_infoE");
    reader->nmt->has_read_only = !reader->failed;
    return !reader->failed;
}
