/*
 * The folder of incidents, which several watches may share. The files of one incident share a stem.
 * The first incidents, up to half of the limit, stay for good. Of the others, the oldest make way
 * for a new one, but only once that is written: a full disk costs nothing that is there.
 */
#pragma once

#include "base/error.h"
#include "base/output/atomic_file.h"

struct folder {
    const char *path;
    int fd;
    uint64_t limit; /* for the files that have a watch's names; no other is counted or removed */
};

struct stem {
    char text[96];
};

struct stem stem_of(struct timespec time, int pid, const char *measure);

/* Makes it if need be, and checks that it can be written. It may be repeated; `fd` is -1 at first.
 */
bool folder_open(struct folder *folder, struct error *error);

/* What the incident of that stem may still take, within the limit and on the disk. */
uint64_t folder_room(const struct folder *folder, const struct stem *stem);

/* `ending` is "snapshot", "txt", "json" or "html". Commit the draft, or discard it. */
bool folder_draft(const struct folder *folder, const struct stem *stem, const char *ending,
                  struct atomic_file *draft, struct error *error);

/* It ends the draft in any case. */
bool folder_commit(const struct folder *folder, const struct stem *stem, struct atomic_file *draft,
                   struct error *error);

/* Both steps, for content that is at hand. */
bool folder_put(const struct folder *folder, const struct stem *stem, const char *ending,
                const void *bytes, size_t size, struct error *error);
