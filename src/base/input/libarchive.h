/* libarchive, loaded at first use: it and what it needs would cost every run milliseconds. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"

/* Each is archive_NAME. The static program links exactly these. */
// clang-format off
#define LIBARCHIVE_FUNCTIONS(X) \
    X(read_new) X(read_free) X(read_open) X(read_open_fd) X(read_next_header) X(read_data) \
    X(read_data_block) X(read_support_filter_zstd) X(read_support_filter_xz) \
    X(read_support_filter_lz4) X(read_support_filter_bzip2) X(read_support_format_raw) \
    X(read_support_format_empty) X(read_support_format_zip_seekable) X(entry_pathname) \
    X(error_string) X(filter_code) X(write_new) X(write_free) X(write_close) X(write_open_fd) \
    X(write_header) X(write_data) X(write_add_filter_zstd) X(write_add_filter_gzip) \
    X(write_set_options) X(write_set_format_raw) X(write_set_bytes_per_block) X(entry_new) \
    X(entry_free) X(entry_set_filetype)
// clang-format on

#define DECLARE_ARCHIVE_FUNCTION(name) typeof(archive_##name) *(name);

struct libarchive {
    LIBARCHIVE_FUNCTIONS(DECLARE_ARCHIVE_FUNCTION)
};

/* Any thread may ask. NULL if it is not installed, with an error that says that `user` needs it. */
const struct libarchive *libarchive_load(const char *user, struct error *error);
