/* What an address is, in the words of JDK 25's clhsdb, with our own detail on following lines. */
#pragma once

#include "base/writer.h"
#include "locate/location.h"

/* The answer of `findpc`. Unless `first` is NULL, it follows those lines, which are escaped. */
void write_location_text(struct writer *out, const struct location *location, const char *first);

/* A shorter answer for one line of `mem -v`, without the address or a newline. */
void write_location_summary(struct writer *out, const struct location *location);

/* All that `findpc` says after the address. */
void write_location_answer(struct writer *out, const struct location *location);

/* Without a newline: "sp + 0x10 in frame 3: interpreted App.run (App.java:7)". */
void write_place_in_frame(struct writer *out, uint64_t address, const struct frame *frame,
                          size_t number);

/* Indented, and without a newline: "C2, tier 4, compile id 12, in use". */
void write_compilation(struct writer *out, const struct nmethod_info *nmethod);

/* One line, with its name and sections. */
void write_blob_summary(struct writer *out, const struct blob_info *blob);
