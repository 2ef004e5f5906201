#include "api/api.h"
#include "base/text.h"

struct jhsdb_error {
    jhsdb_error_code_t code;
    const char *message; /* it follows in the same allocation */
};

static const jhsdb_error NO_MEMORY = {JHSDB_ERROR_NO_MEMORY, "out of memory"};

static jhsdb_error_code_t published_code(enum error_code code) {
    switch (code) {
        PUBLISHED(ERROR_NO_MEMORY);
        PUBLISHED(ERROR_BAD_INPUT);
        PUBLISHED(ERROR_NO_TARGET);
        PUBLISHED(ERROR_PERMISSION);
        PUBLISHED(ERROR_NOT_HOTSPOT);
        PUBLISHED(ERROR_NOT_READY);
        PUBLISHED(ERROR_UNSUPPORTED);
        PUBLISHED(ERROR_BAD_DATA);
    default:
        return JHSDB_ERROR_SYSTEM;
    }
}

void *fail_without_memory(jhsdb_error **given) {
    if (given)
        *given = (jhsdb_error *)&NO_MEMORY;
    return NULL;
}

void *fail_with(const struct error *error, jhsdb_error **given) {
    if (!given)
        return NULL;
    struct arena arena = {0};
    /* It may quote a path, which need not be UTF-8. */
    const char *message = text_from_utf8(&arena, error->message, strlen(error->message));
    size_t size = strlen(message) + 1;
    jhsdb_error *copy = malloc(sizeof *copy + size);
    if (copy) {
        *copy = (jhsdb_error){published_code(error->code), memcpy(copy + 1, message, size)};
        *given = copy;
    }
    arena_clear(&arena);
    return copy ? NULL : fail_without_memory(given);
}

void *fail_for_null(const char *parameter, jhsdb_error **given) {
    struct error error;
    error_set(&error, ERROR_BAD_INPUT, "the argument '%s' is NULL", parameter);
    return fail_with(&error, given);
}

jhsdb_error_code_t jhsdb_error_code(const jhsdb_error *error) {
    return error->code;
}

const char *jhsdb_error_message(const jhsdb_error *error) {
    return error->message;
}

void jhsdb_error_free(jhsdb_error *error) {
    if (error != &NO_MEMORY)
        free(error);
}
