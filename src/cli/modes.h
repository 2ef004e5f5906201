/* The program's subcommands. Each takes its own name and the arguments after it. */
#pragma once

#include "cli/console.h"
#include "cli/words.h"

enum status mode_attach(struct words arguments);
enum status mode_clhsdb(struct words arguments);
enum status mode_stack(struct words arguments);
enum status mode_findpc(struct words arguments);
enum status mode_list(struct words arguments);
enum status mode_sample(struct words arguments);
enum status mode_perfmap(struct words arguments);
enum status mode_annotate(struct words arguments);
enum status mode_jstack(struct words arguments);
enum status mode_jinfo(struct words arguments);
enum status mode_jsnap(struct words arguments);
enum status mode_jmap(struct words arguments);
