/* The commands that show classes and their bytecode. */
#include "cli/commands.h"
#include "hotspot/loaded_classes.h"

static void write_class_line(const struct loaded_class *loaded) {
    write_line(console_out(), "%s @" ADDRESS_FORMAT, loaded->name, loaded->address);
}

static enum status command_classes(const struct invocation *call) {
    if (call->words.count != 1)
        return command_usage(call);
    struct loaded_classes classes;
    struct error error;
    bool is_whole = loaded_classes_list(call->inspection->jvm, &classes, &error);
    session_end_inspection(call->session, call->inspection);
    for (size_t i = 0; i < classes.count; i++)
        write_class_line(&classes.items[i]);
    return status_of(is_whole || console_report(&error));
}

const struct command CLASS_COMMANDS[] = {
    {"classes", "", "every loaded class, and its address", "Example:\n  classes\n", command_classes,
     NEEDS_STILLNESS, OPERAND_OTHER, ""},
    {0},
};
