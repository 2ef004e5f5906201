/* A folder of class files, whose names come from the target. */
#pragma once

#include "base/writer.h"

/*
 * Makes the folders that it needs, and replaces whatever has the file's name. Below `folder` it
 * follows no link. It reports its own errors.
 */
bool save_class_file(const char *folder, const char *class_name, const struct writer *content);
