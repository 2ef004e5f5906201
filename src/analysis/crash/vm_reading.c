#include "analysis/crash/crash_reader.h"

void read_vm_facts(struct crash_reader *reader) {
    (void)reader;
}
