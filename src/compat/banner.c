#include "compat/banner.h"

#include "hotspot/jvm.h"

void write_jhsdb_banner(struct writer *out, const struct jvm_summary *summary,
                        const struct core_options *core) {
    if (core->path)
        write_line(out, "Attaching to core %s%s%s, please wait...", core->path,
                   core->exe ? " from executable " : "", core->exe ?: "");
    else
        write_line(out, "Attaching to process ID %d, please wait...", summary->pid);
    write_line(out, "Debugger attached successfully.");
    write_line(out, "%s compiler detected.",
               strstr(summary->layout->product ?: "", "Client") ? "Client" : "Server");
    write_line(out, "JVM version is %s", summary->layout->release ?: summary->version);
}
