/* Prints the records that stops.c describes. */
#pragma once

#include "base/address_map.h"
#include "unwind/dump.h"

/* `seen` keeps the calls that were printed. */
void report(unsigned stop, const struct dump *dump, struct address_map *seen);

void report_differences(unsigned stop, const struct dump *dump, const struct dump *held);
