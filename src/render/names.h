/* The spellings that several formats share. */
#pragma once

#include "base/writer.h"
#include "hotspot/classes/type_names.h"
#include "locate/kind_names.h"
#include "profile/profile.h"

struct modifier {
    uint16_t flag;
    const char *word;
    bool is_implied; /* no source has that word */
};

/* Each ends with {0}. */
extern const struct modifier CLASS_MODIFIERS[], FIELD_MODIFIERS[], METHOD_MODIFIERS[];
#define ACCESS_INTERFACE 0x200

const char *profile_kind_name(enum profile_kind kind);
const char *thread_role_name(enum thread_role role);
bool is_java_site(const struct site *site);

/* The site's name; failing that "libc.so.6+0x1234"; failing that "[unknown]". */
void write_site_name(struct writer *out, const struct site *site);

/* " (File.java:12)", or as much of it as is known. */
void write_source_position(struct writer *out, const struct site *site);

/* "2027-01-02T07:43:21.250Z", in UTC. That of a core has no fraction. */
void write_dump_time(struct writer *out, const struct dump *dump);
