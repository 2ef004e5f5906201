/*
 * What the static program has in place of libc's loader and name service. Both would load the
 * libraries of the machine that it was copied to, which belong to another libc.
 */
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <errno.h>
#include <pwd.h>

#include "base/input/libarchive.h"
#include "base/util.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

#define LINKED(function)                                                                           \
    { #function, (void *)(function) }
#define LINKED_ARCHIVE(name) LINKED(archive_##name),

static const struct {
    const char *name;
    void *address;
} FUNCTIONS[] = {LINKED(cs_open),
                 LINKED(cs_option),
                 LINKED(cs_malloc),
                 LINKED(cs_disasm_iter),
                 LINKED(cs_free),
                 LINKED(cs_close),
                 LIBARCHIVE_FUNCTIONS(LINKED_ARCHIVE)};

/* The linker sends dlopen here. Under that name, libc's would be linked too, with a warning. */
void *__wrap_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags) {
    (void)flags;
    return starts_with(name, "libcapstone.") || starts_with(name, "libarchive.") ? (void *)FUNCTIONS
                                                                                 : NULL;
}

void *dlsym(void *library, const char *name) {
    for (size_t i = 0; library == FUNCTIONS && i < COUNT_OF(FUNCTIONS); i++)
        if (strcmp(FUNCTIONS[i].name, name) == 0)
            return FUNCTIONS[i].address;
    return NULL;
}

int dlclose(void *library) {
    (void)library;
    return 0;
}

char *dlerror(void) {
    return (char *)"the static program loads no libraries";
}

/*
 * Older container runtimes refuse clone3 with EPERM, and libc goes on to clone, which does all that
 * we need, only after ENOSYS.
 */
int __wrap___clone3(void);
int __wrap___clone3(void) {
    errno = ENOSYS;
    return -1;
}

int getpwuid_r(uid_t uid, struct passwd *entry, char *strings, size_t size, struct passwd **found) {
    AUTO_FCLOSE FILE *users = fopen("/etc/passwd", "re");
    while (users && fgetpwent_r(users, entry, strings, size, found) == 0)
        if (entry->pw_uid == uid)
            return 0;
    *found = NULL;
    return 0;
}

/* Only readline calls the rest, to expand ~user. */

struct passwd *getpwuid(uid_t uid) {
    (void)uid;
    return NULL;
}

struct passwd *getpwnam(const char *name) {
    (void)name;
    return NULL;
}

struct passwd *getpwent(void) {
    return NULL;
}

void setpwent(void) {
}

void endpwent(void) {
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
