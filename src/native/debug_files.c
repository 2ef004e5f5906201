#include "native/debug_files.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <lzma.h>
#include <zlib.h>

#include "target/files.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_MINI_DEBUG_INFO (128 * MIB)

struct wanted {
    struct target *target;
    char build_id[2 * MAX_BUILD_ID + 1];
    GElf_Word checksum; /* of the whole debug file; it serves where there is no build-id */
};

static bool is_wanted(const struct wanted *wanted, int fd, const struct elf_image *image) {
    if (*wanted->build_id) {
        struct elf_head head;
        char build_id[sizeof wanted->build_id];
        elf_head_read(fd, &head);
        elf_head_build_id(&head, build_id);
        return strcmp(build_id, wanted->build_id) == 0;
    }
    size_t size;
    const char *bytes = elf_rawfile(image->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted->checksum;
}

/* Closes `fd`. */
static bool try_descriptor(const struct wanted *wanted, int fd, struct elf_image *found) {
    AUTO_CLOSE int file = fd;
    if (file >= 0 && elf_image_open(found, file) && !is_wanted(wanted, file, found))
        elf_image_close(found);
    return found->elf != NULL;
}

static bool try_in_target(const struct wanted *wanted, const char *path, struct elf_image *found) {
    return try_descriptor(wanted, wanted->target->operations->open_file(wanted->target, path),
                          found);
}

static bool find_by_build_id(const struct wanted *wanted, struct elf_image *found) {
    char path[PATH_MAX];
    if (strlen(wanted->build_id) <= 2)
        return false;
    (void)snprintf(path, sizeof path, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", wanted->build_id,
                   wanted->build_id + 2);
    return try_in_target(wanted, path, found) ||
           try_descriptor(wanted, open_regular_file(AT_FDCWD, path), found);
}

static bool find_by_link(struct wanted *wanted, struct module *module, struct elf_image *found) {
    static const char *const PLACES[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
    Elf *elf = module_image(module)->elf;
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &wanted->checksum) : NULL;
    const char *own_path = module->mapping.path;
    AUTO_FREE char *directory = strndup(own_path, (size_t)(basename(own_path) - own_path));
    for (size_t i = 0; link && directory && i < COUNT_OF(PLACES); i++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%s%s%s", PLACES[i][0], directory, PLACES[i][1], link);
        if (strcmp(path, own_path) != 0 && try_in_target(wanted, path, found))
            return true;
    }
    return false;
}

bool debug_file_find(struct module *module, struct elf_image *found) {
    struct wanted wanted = {.target = module->owner->target};
    elf_head_build_id(&module->head, wanted.build_id);
    return find_by_build_id(&wanted, found) || find_by_link(&wanted, module, found);
}

/* Loaded on demand: linking it would add curl and TLS to the start of every run. */
static int fetch(const char *build_id, struct warnings *warnings) {
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!library) {
        warnings_add(warnings, "DEBUGINFOD_URLS is set, but libdebuginfod cannot be loaded: %s",
                     dlerror());
        return -1;
    }
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    int fd = client ? find(client, build_id, 0, NULL) : -1;
    if (client)
        end(client);
    dlclose(library);
    return fd;
}

bool debug_file_download(const struct module *module, struct elf_image *found) {
    struct wanted wanted = {0};
    const char *servers = getenv("DEBUGINFOD_URLS");
    elf_head_build_id(&module->head, wanted.build_id);
    return servers && *servers && *wanted.build_id &&
           try_descriptor(&wanted, fetch(wanted.build_id, module->owner->warnings), found);
}

bool debug_file_unpack_mini(const struct elf_image *image, struct elf_image *unpacked) {
    struct cursor packed = elf_image_section(image, ".gnu_debugdata");
    /* Pages of the buffer that stay untouched cost nothing. */
    uint8_t *bytes = packed.left ? malloc(MAX_MINI_DEBUG_INFO) : NULL;
    uint64_t memory_limit = MAX_MINI_DEBUG_INFO;
    size_t consumed = 0, size = 0;
    if (bytes &&
        lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.next, &consumed, packed.left,
                                  bytes, &size, MAX_MINI_DEBUG_INFO) == LZMA_OK)
        return elf_image_adopt(unpacked, bytes, size);
    free(bytes);
    return false;
}
