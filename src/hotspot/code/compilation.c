#include "hotspot/code/compilation.h"

#include "hotspot/classes/methods.h"
#include "hotspot/layout/layout_part.h"

#define TASK_FIELDS(X)                                                                             \
    X(environment, REQUIRED, "CompilerThread::_env")                                               \
    X(method, REQUIRED, "CompileTask::_method")                                                    \
    X(osr_bci, REQUIRED, "CompileTask::_osr_bci")
LAYOUT_PART(task_layout, TASK_FIELDS)

static const char *compiler_of(const struct java_thread *thread) {
    static const char *const COMPILERS[] = {"C1", "C2", "JVMCI"};
    for (size_t i = 0; thread && thread->name && i < COUNT_OF(COMPILERS); i++)
        if (starts_with(thread->name, COMPILERS[i]) && strstr(thread->name, " CompilerThread"))
            return COMPILERS[i];
    return NULL;
}

struct compilation compilation_of(struct view *view, const struct java_thread *thread) {
    struct compilation compilation = {.compiler = compiler_of(thread)};
    const struct task_layout *fields = task_layout_of(view->layout);
    if (!compilation.compiler || fields->missing)
        return compilation;
    /* _task follows _env and _log (compilerThread.hpp). It outlasts _env, which JVMCI never sets.
     */
    uint64_t task =
        view_pointer(view, thread->address, word_at(fields->environment.place + 2 * WORD));
    const struct java_method *method = method_at(view, view_pointer(view, task, fields->method));
    if (!task || !method)
        return compilation;
    compilation.class_name = method->class_name;
    compilation.method_name = method->method_name;
    compilation.osr_bci = (int)view_pointer(view, task, fields->osr_bci);
    compilation.is_osr = compilation.osr_bci >= 0;
    return compilation;
}
