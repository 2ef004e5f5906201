/* Java methods and their line numbers. */
#pragma once

#include "hotspot/view.h"

/* NULL unless `address` is a Method. Any address may be tried. */
const struct java_method *method_at(struct view *view, uint64_t address);

/* Its ConstMethod, which the bytecodes follow. */
static inline uint64_t method_constant_part(const struct view *view,
                                            const struct java_method *method) {
    return method->bytecodes.begin - view->layout->size.constant_method;
}

/* One method may have been decoded more than once. Either may be NULL. */
static inline bool same_method(const struct java_method *a, const struct java_method *b) {
    return a && b && a->address == b->address;
}

/* Whether each is still in the target now. Redefining a class frees methods at any time. */
bool methods_unchanged(struct view *view, const struct java_method *const *methods, size_t count);

/* False only if it has run too little for the VM ever to have considered compiling it. */
bool method_may_have_been_compiled(struct view *view, const struct java_method *method);

/* 0 if it has no line for this bci. */
int method_line(struct view *view, const struct java_method *method, int bci);

/* Decodes a line table: the line of the last entry at or before `bci`, or 0. */
struct stream;
int line_table_find(struct stream *table, int bci);

struct line_entry {
    int64_t bci, line;
};

/* Moves `entry`, which starts as zeros, to the next. False at the end. */
bool line_table_next(struct stream *table, struct line_entry *entry);
